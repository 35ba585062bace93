import type { Json } from "../formats/json.ts";

export type Scalar = string | number | boolean | null;

/** Parsing a BigInt takes more than linear time, and senders choose the number of digits. */
const MAX_NUMBER_LENGTH = 100;
export const DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

/** A value as a number, if it is a number or a decimal string. JavaScript compares a BigInt with a double exactly. */
export function numericValue(value: Json): number | bigint | undefined {
  if (typeof value === "number") return value;
  if (typeof value !== "string" || value.length > MAX_NUMBER_LENGTH || !DECIMAL.test(value)) return undefined;
  return value.includes(".") ? Number(value) : BigInt(value);
}

/**
 * Compares a field with a filter's value. In JSON, types must match, so "1" is not 1. Headers, queries and forms have
 * only text (`untyped`), so there "1" equals 1. An integer too big for a double is held as a string of digits, and
 * compares as a number on either side.
 */
export function equals(actual: Json, wanted: Scalar, untyped: boolean): boolean {
  if (actual === wanted) return true;
  if (typeof wanted === "boolean") return untyped && typeof actual === "string" && actual.toLowerCase() === `${wanted}`;
  const number = typeof wanted === "number" ? wanted : actual;
  if (typeof number !== "number" || (!untyped && Math.abs(number) <= Number.MAX_SAFE_INTEGER)) return false;
  const other = numericValue(typeof wanted === "number" ? actual : wanted);
  return other !== undefined && other >= number && other <= number;
}

/** `*` matches any run of characters. Each literal piece takes its leftmost match, so there is no backtracking. */
export function matchesGlob(text: string, glob: string): boolean {
  if (!glob.includes("*")) return text === glob;
  const pieces = glob.split("*");
  const first = pieces.shift() as string;
  const last = pieces.pop() as string;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - at >= last.length && text.endsWith(last);
}

export const TEXT_OPERATORS = ["prefix", "suffix", "contains"] as const;

/** A number is compared as its digits. A list `contains` each of its elements, whole. */
export function hasText(value: Json, operator: (typeof TEXT_OPERATORS)[number], operand: string): boolean {
  if (Array.isArray(value)) return operator === "contains" && value.some((one) => textOf(one) === operand);
  const text = textOf(value);
  if (text === undefined) return false;
  if (operator === "contains") return text.includes(operand);
  return operator === "prefix" ? text.startsWith(operand) : text.endsWith(operand);
}

function textOf(value: Json): string | undefined {
  return typeof value === "string" || typeof value === "number" ? `${value}` : undefined;
}
