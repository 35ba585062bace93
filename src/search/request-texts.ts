// Extracts a request's text and removes its escapes, for search and erasure.
import { isUtf8 } from "node:buffer";
import type { FormFields } from "../formats/form.ts";
import type { RequestView } from "../requests/request.ts";

/** Escapes nest: a URL in a JSON string in JSON in a form already has four layers. */
const MAX_ESCAPE_LAYERS = 6;
const PARTS_AT_ONCE = 4096;

const TAIL = "%[89ab][\\da-f]";
const PERCENT_ESCAPE = `%[cd][\\da-f]${TAIL}|%e[\\da-f](?:${TAIL}){2}|%f[0-4](?:${TAIL}){3}|%[\\da-f]{2}`;
const JSON_ESCAPE = String.raw`\\u[\da-f]{4}|\\["\\/bfnrt]`;
const XML_REFERENCE = String.raw`&#x[\da-f]{1,8};|&#\d{1,8};|&(?:amp|lt|gt|quot|apos|nbsp);`;
const ESCAPE = new RegExp(`${PERCENT_ESCAPE}|${JSON_ESCAPE}|${XML_REFERENCE}`, "gi");
const NAMED_ESCAPES: Record<string, string> = {
  '\\"': '"',
  "\\\\": "\\",
  "\\/": "/",
  "\\b": "\b",
  "\\f": "\f",
  "\\n": "\n",
  "\\r": "\r",
  "\\t": "\t",
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&apos;": "'",
  "&nbsp;": " ",
};
const UTF8_SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;

/**
 * Yields the sub-path, the query and the body as text. It adds the readings that `unescapedLayers` cannot produce, such
 * as with plus signs as spaces.
 */
export function* contentTexts(request: RequestView): Generator<string> {
  const target = textOfByteString(`${request.path}?${request.query}`);
  yield target;
  if (request.query.includes("+")) yield withSpaces(textOfByteString(request.query));

  const { format, text, fields, charset } = request.decoded;
  const body = text ?? textOfBytes(request.inflated() ?? request.body);
  yield body;
  if (format === "form" && body.includes("+")) yield withSpaces(body);
  // Yield the decoded fields too. A form's escapes depend on its charset, and each multipart part may have its own.
  if (format === "multipart" || (format === "form" && charset)) {
    yield Object.entries(fields as FormFields)
      .flat(2)
      .join("\n");
  }
}

/** Decodes the UTF-8 in a header or URL that is stored with one character for each byte. */
export function textOfByteString(bytes: string): string {
  return replaceEach(bytes, UTF8_SEQUENCE, (sequence) => Buffer.from(sequence, "latin1").toString());
}

/** Yields the text, and then the text after each round of removing percent, JSON and XML escapes. */
export function* unescapedLayers(text: string, mask: (text: string) => string = (same) => same): Generator<string> {
  let layer = mask(text);
  for (let depth = 0; ; depth++) {
    yield layer;
    const next = depth < MAX_ESCAPE_LAYERS ? replaceEach(layer, ESCAPE, unescapeOne) : layer;
    if (next === layer) return;
    layer = mask(next);
  }
}

/** The text with every layer of escapes removed, in NFC. */
export function plainText(text: string): string {
  let last = text;
  for (const layer of unescapedLayers(text)) last = layer;
  return composed(last);
}

/** Unicode's composed form (NFC). */
export function composed(text: string): string {
  if (!/[\u0300-\uffff]/.test(text)) return text;
  // Normalising a run of combining marks takes quadratic time, so long runs are broken up, as in UAX #15.
  return replaceEach(text, /\p{M}{30}/gu, (run) => `${run}\u034f`).normalize();
}

/** Like `text.replace`, but without its 64 bytes of heap for each match. `pattern` must be global. */
function replaceEach(text: string, pattern: RegExp, replace: (match: string) => string): string {
  let result = "";
  let parts: string[] = [];
  let copiedTo = 0;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    parts.push(text.slice(copiedTo, match.index), replace(match[0]));
    copiedTo = pattern.lastIndex;
    if (parts.length < PARTS_AT_ONCE) continue;
    result += parts.join("");
    parts = [];
  }
  return copiedTo === 0 ? text : result + parts.join("") + text.slice(copiedTo);
}

/** Bytes that are not UTF-8 are read as Latin-1, so that the text around them is still found. */
function textOfBytes(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : textOfByteString(bytes.toString("latin1"));
}

function withSpaces(form: string): string {
  return replaceEach(form, /\+/g, () => " ");
}

function unescapeOne(escaped: string): string {
  if (escaped[0] === "%") {
    return escaped.length === 3
      ? String.fromCharCode(Number.parseInt(escaped.slice(1), 16))
      : Buffer.from(escaped.replaceAll("%", ""), "hex").toString();
  }
  if (escaped[1] === "u") return String.fromCharCode(Number.parseInt(escaped.slice(2), 16));
  if (escaped[1] !== "#") return NAMED_ESCAPES[escaped] ?? escaped;
  // Number() reads "0x40" as hexadecimal, and "064" as decimal.
  const codePoint = Number(`0${escaped.slice(2, -1)}`);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : escaped;
}
