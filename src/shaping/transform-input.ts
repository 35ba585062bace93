// The request as a transform sees it.
import { parse as parseQuery } from "node:querystring";
import { MASK } from "../model/stored-request.ts";
import type { RequestView } from "../requests/request.ts";
import { ShapingError } from "./protocol.ts";

export interface TransformInput {
  /** By lower-case name, with repeats joined. */
  headers: Record<string, string>;
  path: string;
  queryText: string;
  queryFields: object;
}

/** Masked credentials are left out. So is `content-encoding`, because the transform gets the decoded body. */
export function inputOf(request: RequestView): TransformInput {
  const headers: Record<string, string> = Object.create(null);
  for (let at = 0; at < request.headers.length; at += 2) {
    const name = (request.headers[at] as string).toLowerCase();
    const value = request.headers[at + 1] as string;
    if (value !== MASK && name !== "content-encoding")
      headers[name] = name in headers ? `${headers[name]}, ${value}` : value;
  }
  const unmasked = (text: string, separator: string): string =>
    text
      .split(separator)
      .filter((part) => !part.includes(MASK))
      .join(separator);
  const queryText = unmasked(request.query, "&");
  const queryFields = parseQuery(queryText, "&", "=", { maxKeys: 0 });
  return { headers, path: unmasked(request.path, "/"), queryText, queryFields };
}

/** The body's fields, or else its text, as JSON. The sender's own JSON is passed on, so that no digit is lost. */
export function bodyJsonOf(request: RequestView): string {
  const { format, text, fields, embedded, wrapped, error } = request.decoded;
  if (format === "undecodable") throw new ShapingError(`a transform cannot read this event: ${error}`);
  if (format === "json") return text as string;
  // As for filters, a form whose only field holds JSON is read as that JSON.
  if (wrapped !== undefined)
    return (fields as Record<string, string>)[embedded?.keys().next().value as string] as string;
  return JSON.stringify(fields ?? text);
}
