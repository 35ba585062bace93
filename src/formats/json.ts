import { DecodeLimitError, MAX_DEPTH, MAX_NODES, type NodeCount } from "./limits.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A double holds any number of up to 15 characters exactly. */
const EXACT_NUMBER_LENGTH = 15;
/**
 * A numeric key counts extra, because V8 stores a key such as "34" in an array of that length. A key that starts with
 * an escape counts too, since the escape may be a digit.
 */
const NUMERIC_KEY_NODES = 2;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const INTEGER = /^-?\d+$/;
const COLON = /\s*:/y;

/**
 * Parses JSON, reading an integer that a double would round as a string of its digits.
 * Providers use 64-bit ids, and rounding would merge neighbouring ones. `keepsDigits` picks other long numbers.
 */
export function parseJson(text: string, count: NodeCount = { nodes: 0 }, keepsDigits = isUnsafeInteger): Json {
  let quoted = "";
  let copiedTo = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at] as string;
    if (char === '"') {
      const first = text[at + 1] as string;
      at = endOfString(text, at);
      if (((first >= "0" && first <= "9") || first === "\\") && isKey(text, at + 1)) addNodes(count, NUMERIC_KEY_NODES);
    } else if (char === "{" || char === "[") {
      if (++depth > MAX_DEPTH) throw new DecodeLimitError(`JSON is nested deeper than ${MAX_DEPTH} levels`);
      addNodes(count, 1);
    } else if (char === "}" || char === "]") depth--;
    else if (char === "-" || (char >= "0" && char <= "9")) {
      NUMBER.lastIndex = at;
      const end = NUMBER.test(text) ? NUMBER.lastIndex : at + 1;
      // Do not quote a number in a key's position, because that would turn invalid JSON into valid JSON.
      if (end - at > EXACT_NUMBER_LENGTH && keepsDigits(text.slice(at, end)) && !isKey(text, end)) {
        quoted += `${text.slice(copiedTo, at)}"${text.slice(at, end)}"`;
        copiedTo = end;
      }
      at = end - 1;
    }
  }
  return JSON.parse(quoted + text.slice(copiedTo));
}

function addNodes(count: NodeCount, nodes: number): void {
  count.nodes += nodes;
  if (count.nodes > MAX_NODES) throw new DecodeLimitError("the JSON has too many objects and arrays to be decoded");
}

function isUnsafeInteger(digits: string): boolean {
  return INTEGER.test(digits) && !Number.isSafeInteger(Number(digits));
}

function isKey(text: string, end: number): boolean {
  COLON.lastIndex = end;
  return COLON.test(text);
}

export function endOfString(text: string, openingQuote: number): number {
  for (let quote = text.indexOf('"', openingQuote + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text[before] === "\\") before--;
    const isEscaped = (quote - before) % 2 === 0;
    if (!isEscaped) return quote;
  }
  return text.length;
}

export function isJsonObject(value: Json | undefined): value is { [key: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
