import { endOfString } from "../../formats/json.ts";
import type { Matcher } from "./matcher.ts";

const SPACE = /\s*/y;
const SCALAR = /[^\s,\]}]+/y;

/**
 * Removes the matching values from valid JSON. It cuts the text and never parses a value, so whatever remains keeps its
 * digits, escapes and order.
 */
export function redactJson(text: string, root: Matcher): string {
  let at = 0;
  const skip = (pattern: RegExp): void => {
    pattern.lastIndex = at;
    pattern.test(text);
    at = pattern.lastIndex;
  };

  /** Moves past one value. Returns its new text, or undefined if nothing in it was removed. */
  function value(matcher: Matcher | undefined): string | undefined {
    const first = text[at];
    if (first === "{" || first === "[") return container(matcher?.isExhausted ? undefined : matcher);
    if (first === '"') at = endOfString(text, at) + 1;
    else skip(SCALAR);
    return undefined;
  }

  function container(matcher: Matcher | undefined): string | undefined {
    const opensAt = at++;
    const isObject = text[opensAt] === "{";
    /** The members that stay, each with the space before it. Undefined until a member has changed. */
    let kept: string[] | undefined;
    let end = at;
    for (let index = 0; ; index++) {
      const start = at;
      skip(SPACE);
      if (text[at] === "}" || text[at] === "]") break;
      const inner = isObject ? member(matcher) : matcher?.item(index);
      const valueAt = at;
      const changed = value(inner?.isMatch ? undefined : inner);
      if (inner?.isMatch || changed !== undefined) kept ??= index === 0 ? [] : [text.slice(opensAt + 1, end)];
      if (!inner?.isMatch) kept?.push(text.slice(start, valueAt) + (changed ?? text.slice(valueAt, at)));
      end = at;
      skip(SPACE);
      if (text[at] === ",") at++;
    }
    at++;
    return kept && text[opensAt] + kept.join(",") + text.slice(end, at);
  }

  /** Moves past a member's name and colon. */
  function member(matcher: Matcher | undefined): Matcher | undefined {
    const nameAt = at;
    at = endOfString(text, at) + 1;
    const inner = matcher?.field(JSON.parse(text.slice(nameAt, at)));
    at = text.indexOf(":", at) + 1;
    skip(SPACE);
    return inner;
  }

  skip(SPACE);
  return value(root) ?? text;
}
