import { readField } from "../../filters/field-path.ts";
import type { Json } from "../../formats/json.ts";
import { headerPairs, type InboundRequest, type RequestView } from "../../requests/request.ts";

export const FORM = "application/x-www-form-urlencoded";

/** The first value at a field path such as `body.event.type`. */
export function valueAt(request: RequestView, path: string): Json | undefined {
  return readField(request, path).values[0];
}

/** The first value at a field path, if it is a number or a string that is not empty. */
export function textAt(request: RequestView, path: string): string | undefined {
  return asText(valueAt(request, path));
}

/** Like `textAt`, for a sender that puts its parameters in the body of a POST or in the query of a GET. */
export function parameterOf(request: RequestView, name: string): string | undefined {
  return textAt(request, `${request.body.length === 0 ? "query" : "body"}.${name}`);
}

/** Whether the bytes that `parameterOf` reads hold this text. It rules a request out without decoding it. */
export function parametersInclude({ body, query }: RequestView, text: string): boolean {
  return body.length === 0 ? query.includes(text) : body.includes(text);
}

export function asText(value: Json | undefined): string | undefined {
  if (typeof value === "number") return String(value);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function isForm(request: RequestView): boolean {
  return request.header("content-type")?.toLowerCase().startsWith(FORM) ?? false;
}

/**
 * A copy of a request with some parts replaced. Give header names in lower case: each replaces any of the same name.
 */
export function amend(
  request: InboundRequest,
  changes: { headers?: Record<string, string>; query?: string; body?: Buffer },
): InboundRequest {
  const replaced = changes.headers ?? {};
  const kept = headerPairs(request.headers).filter(([name]) => {
    const lowerCase = name.toLowerCase();
    return !Object.hasOwn(replaced, lowerCase) && !(changes.body && lowerCase === "content-length");
  });
  return {
    method: request.method,
    path: request.path,
    query: changes.query ?? request.query,
    headers: [...kept, ...Object.entries(replaced)].flat(),
    body: changes.body ?? request.body,
  };
}

/** The bytes of a header's value as they were sent. */
export function headerBytes(value: string): Buffer {
  return Buffer.from(value, "latin1");
}
