// Decides whether a request holds a value whole, and not as part of a longer one. Erase jobs select events this way.
import { isUtf8 } from "node:buffer";
import { headerPairs, type RequestView } from "../requests/request.ts";
import { contentTexts, plainText, textOfByteString } from "./request-texts.ts";
import { escapeRegExp } from "./search.ts";

/** `unreadable`: the value was not found, but the body is not text, so it may be there. */
export type ValueFinding = "found" | "absent" | "unreadable";

const WORD = String.raw`[\p{L}\p{N}\p{M}_]`;
/** Scripts that put no space around an embedded foreign word, such as an email address. */
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]`;
/**
 * A run that may be base64. Shorter runs, and runs that do not decode to printable text, are taken for ids or words.
 */
const BASE64_RUN = /[\w+/-]{12}[\w+/-]*/g;
const UNPRINTABLE = /[^\P{Cc}\t\r\n]/u;
const MAX_BASE64_LAYERS = 2;

export function findValue(request: RequestView, value: string): ValueFinding {
  const holdsValue = valueTest(value);
  // Skip content-length: it is not the sender's data, and could equal a short number by chance.
  const headers = headerPairs(request.headers).filter(([name]) => name.toLowerCase() !== "content-length");
  if (holdsValue(textOfByteString(headers.map(([, text]) => text).join("\n")))) return "found";
  for (const text of contentTexts(request)) if (holdsValue(text)) return "found";
  return request.decoded.text === undefined ? "unreadable" : "absent";
}

function valueTest(value: string): (text: string) => boolean {
  const plain = plainText(value);
  const literal = escapeRegExp(plain).replaceAll(" ", "[ +]");
  const anywhere = new RegExp(literal, "i");
  const holds = (text: string, base64Layers: number): boolean => {
    // Test only the fully unescaped text. In "a@shop.test%2Euk", the % looks like a boundary but stands for a dot.
    const unescaped = plainText(text);
    if (anywhere.test(unescaped) && wholePattern(plain, literal).test(unescaped)) return true;
    const decoded = base64Layers < MAX_BASE64_LAYERS ? base64Texts(unescaped) : "";
    return decoded !== "" && holds(decoded, base64Layers + 1);
  };
  return (text) => holds(text, 0);
}

/**
 * Matches the value only at word boundaries. A match is part of a longer value if a letter or digit touches it, either
 * directly or across punctuation that joins addresses, ids and numbers.
 */
function wholePattern(value: string, literal: string): RegExp {
  const word = new RegExp(UNSPACED, "u").test(value) ? WORD : `(?!${UNSPACED})${WORD}`;
  const start = `(?<!${word}[.+@'-]?)`;
  const end = `(?![.@-]?${word})`;
  // The integer 42 also matches 42.0, but not -42 or 12:42:00.
  const pattern = /^\d+$/.test(value) ? String.raw`(?<!-|\d:)${literal}(?:\.0+)?(?!:\d)` : literal;
  return new RegExp(start + pattern + end, "iu");
}

/** Decodes the base64 runs in a text. Pub/Sub sends its whole payload in base64. */
function base64Texts(text: string): string {
  const decoded: string[] = [];
  for (const [run] of text.matchAll(BASE64_RUN)) {
    const bytes = Buffer.from(run, "base64");
    if (isUtf8(bytes) && !UNPRINTABLE.test(bytes.toString())) decoded.push(bytes.toString());
  }
  return decoded.join("\n");
}
