import { parseMultipart } from "@remix-run/multipart-parser";
import { charsetOf, decodeText, parameterOf, UTF8 } from "../../formats/charset.ts";
import type { FormFields } from "../../formats/form.ts";
import { parseJson } from "../../formats/json.ts";
import { DecodeLimitError } from "../../formats/limits.ts";
import { redactJson } from "./json.ts";
import { type Matcher, occurrenceCounter } from "./matcher.ts";

/** The form without the matching fields, in UTF-8. Undefined if nothing matches. */
export function redactForm(fields: FormFields, root: Matcher): string | undefined {
  const isOnlyField = Object.keys(fields).length === 1;
  const kept = new URLSearchParams();
  let isChanged = false;
  for (const [name, values] of Object.entries(fields)) {
    for (const [index, value] of [values].flat().entries()) {
      const matcher = matcherOfField(root, name, index);
      const rest = matcher.isMatch ? undefined : redactEmbedded(value, isOnlyField ? matcher.or(root) : matcher);
      if (rest !== undefined) kept.append(name, rest);
      isChanged ||= rest !== value;
    }
  }
  return isChanged ? kept.toString() : undefined;
}

/** The body without the matching parts, files included. Undefined if nothing matches. */
export function redactMultipart(bytes: Buffer, contentType: string, root: Matcher): Buffer | undefined {
  const boundary = parameterOf(contentType, "boundary") as string;
  const parts = [...parseMultipart(bytes, { boundary, maxFileSize: bytes.length, maxTotalSize: bytes.length })];
  const isOnlyField = parts.filter(({ filename }) => filename === undefined).length === 1;
  const indexOf = occurrenceCounter();
  const kept: Buffer[] = [];
  let isChanged = false;
  for (const { name = "", filename, headers, content: chunks } of parts) {
    const matcher = matcherOfField(root, name, indexOf(name));
    isChanged ||= matcher.isMatch;
    if (matcher.isMatch) continue;
    const content = Buffer.concat(chunks);
    const partType = headers["content-type"] ?? "";
    const charset = charsetOf(content, parameterOf(partType, "charset") ? partType : contentType);
    const text = filename === undefined ? decodeText(content, charset) : undefined;
    const rest = text && redactEmbedded(text, isOnlyField ? matcher.or(root) : matcher);
    const isRewritten = rest !== text;
    isChanged ||= isRewritten;
    const relabelled = isRewritten && charset !== UTF8 && { "content-type": "application/json; charset=utf-8" };
    const head = Object.entries({ ...headers, ...relabelled })
      .filter(([header]) => header !== "content-length")
      .map(([header, value]) => `${header}: ${value}\r\n`);
    kept.push(Buffer.from(`--${boundary}\r\n${head.join("")}\r\n`));
    kept.push(isRewritten ? Buffer.from(rest as string) : content, Buffer.from("\r\n"));
  }
  return isChanged ? Buffer.concat([...kept, Buffer.from(`--${boundary}--\r\n`)]) : undefined;
}

/** A name such as `data[email]` is read both as it stands and as nested fields, which is what its sender means. */
function matcherOfField(root: Matcher, name: string, index: number): Matcher {
  const flat = root.field(name).occurrence(index);
  if (!name.endsWith("]")) return flat;
  let nested = root;
  for (const [part] of name.matchAll(/[^[\]]+/g)) {
    nested = /^\d+$/.test(part) ? nested.item(Number(part)).or(nested.field(part)) : nested.field(part);
    if (nested.isMatch || nested.isExhausted) break;
  }
  return flat.or(nested.occurrence(index));
}

/** Redacts inside a field that holds JSON. Any other text is returned as it is. */
function redactEmbedded(text: string, matcher: Matcher): string {
  if (matcher.isExhausted || !/^\s*[[{]/.test(text)) return text;
  try {
    parseJson(text);
  } catch (error) {
    if (error instanceof DecodeLimitError) throw error;
    return text;
  }
  return redactJson(text, matcher);
}
