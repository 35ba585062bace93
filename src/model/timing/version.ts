import type { Json } from "../../formats/json.ts";

/** An exact decimal after one letter: "n" for a number, or "t" for an instant in seconds since 1970. */
export type Version = `${"n" | "t"}${string}`;

/** Parsing a BigInt takes more than linear time, and senders choose the number of digits. */
const MAX_LENGTH = 100;
const DECIMAL = /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):([0-5]\d|60)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/i;

/** Undefined unless the value is a number, a number written as text, or an RFC 3339 time. */
export function versionOf(value: Json | undefined): Version | undefined {
  const text = typeof value === "number" ? String(value) : value;
  if (typeof text !== "string" || text.length > MAX_LENGTH) return undefined;
  if (DECIMAL.test(text)) return `n${text}`;

  const [, date, minute, seconds, fraction = "", offset] = RFC_3339.exec(text) ?? [];
  if (offset === undefined) return undefined;
  // `Date` keeps only milliseconds and refuses a leap second, so it reads the time only down to the minute.
  const minuteMs = Date.parse(`${date}T${minute}${offset.toUpperCase()}`);
  if (Number.isNaN(minuteMs)) return undefined;
  const wholeSeconds = BigInt(minuteMs / 1000 + Number(seconds));
  return `t${wholeSeconds * 10n ** BigInt(fraction.length) + BigInt(fraction)}e-${fraction.length}`;
}

/** False for equal versions, and for a number and a time, which have no order. */
export function isHigher(version: Version | null | undefined, other: Version | null | undefined): boolean {
  if (!version || !other || version[0] !== other[0]) return false;
  const [a, b] = [scaled(version), scaled(other)];
  const exponent = Math.min(a.exponent, b.exponent);
  return a.digits * 10n ** BigInt(a.exponent - exponent) > b.digits * 10n ** BigInt(b.exponent - exponent);
}

function scaled(version: Version): { digits: bigint; exponent: number } {
  const [, whole, fraction = "", exponent = "0"] = DECIMAL.exec(version.slice(1)) as RegExpExecArray;
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}
