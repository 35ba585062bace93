import type { ReactNode } from "react";
import { prettyJson } from "./pretty-json.ts";

const MAX_COLOURED_TOKENS = 10_000;

export function colouredJson(json: string): ReactNode {
  const tokens = prettyJson(json);
  if (tokens.length > MAX_COLOURED_TOKENS) return tokens.map(({ text }) => text).join("");
  return tokens.map(({ kind, text }, at) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a token has no identity other than its position.
    <span key={at} className={`json-${kind}`}>
      {text}
    </span>
  ));
}
