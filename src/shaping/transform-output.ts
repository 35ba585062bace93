// Checks what a transform returned, and builds the request from it. Nothing that comes out of the sandbox is trusted.
import { isDeepStrictEqual } from "node:util";
import { endOfString, isJsonObject, type Json, parseJson } from "../formats/json.ts";
import { withQuotedMessage } from "../model/quoted-in-errors.ts";
import { isProxyHeader } from "../requests/proxy-headers.ts";
import { headerPairs, type RequestView } from "../requests/request.ts";
import { isReservedHeader } from "../sinks/reserved-headers.ts";
import { type Changes, ShapingError } from "./protocol.ts";
import type { TransformInput } from "./transform-input.ts";
import { asUtf8, withBody } from "./with-body.ts";

/** As much as Node's own server takes for the headers, path and query of a request. */
const MAX_HEAD_LENGTH = 16 * 1024;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,100}$/;
const JSON_TYPE = "application/json";
/** The prelude gives only the key. Text from the sandbox could quote the event where erasure would not find it. */
const REFUSALS = new Map<unknown, string>([
  ["nothing", "returned nothing. Return the request, or null to drop the delivery"],
  ["noBody", "returned no body. Return the request, as in { ...request, body }"],
  ["badBody", "returned a body that is neither text nor JSON"],
]);

export interface Transformed extends Pick<Changes, "setsPath" | "setsQuery" | "setHeaders"> {
  request: RequestView;
}

type Head = Partial<Record<"headers" | "path" | "query" | "parsed_query" | "isText" | "isTooLarge" | "refusal", Json>>;

/** `output` is a line of JSON, followed by the body as JSON. Returns null if the transform dropped the delivery. */
export function readOutput(output: string, before: RequestView, input: TransformInput): Transformed | null {
  if (output === "null") return null;
  const lineEnd = output.includes("\n") ? output.indexOf("\n") : output.length;
  // The sender's own headers and query may come back, and escaping makes them longer.
  if (lineEnd > 32 * MAX_HEAD_LENGTH) throw headTooLarge();
  const head = parsed(output.slice(0, lineEnd));
  if (!isJsonObject(head)) throw notARequest();
  const refusal = REFUSALS.get(head.refusal);
  if (head.refusal !== undefined) throw refusal ? failure(refusal) : notARequest();
  const bodyJson = output.slice(lineEnd + 1);
  const text = head.isTooLarge ? "" : head.isText ? String(parsed(bodyJson)) : bodyJson;
  if (head.isTooLarge || Buffer.byteLength(text) > before.maxDecodedBytes)
    throw failure(`returned a body of more than ${before.maxDecodedBytes} bytes`);

  const { kept, set } = headersOf(head.headers ?? {}, input);
  const path = pathOf(head.path ?? "", input);
  const query = queryOf(head, input);
  if ([...set, path, query].flat().join("").length > MAX_HEAD_LENGTH) throw headTooLarge();

  const isSameBody = head.isText ? text === before.decoded.text : isSameJson(text, before);
  const request = isSameBody ? before : withBody(before, Buffer.from(text), typeFor(before, head.isText === true));
  // The body cannot be read without its type and encoding, so they stay unless the transform gives another type.
  const stays = (name: string): boolean => !set.has(name) && (kept.has(name) || /^content-(type|encoding)$/.test(name));
  const headers = [...headerPairs(request.headers).filter(([name]) => stays(name.toLowerCase())), ...set].flat();
  return {
    request: request.with({ headers, path: path ?? before.path, query: query ?? before.query }),
    setsPath: path !== undefined,
    setsQuery: query !== undefined,
    setHeaders: [...set.keys()],
  };
}

function failure(what: string): ShapingError {
  return new ShapingError(`the transform ${what}`);
}

/** The prelude writes no such output unless the code has tampered with the built-ins that it uses. */
function notARequest(): ShapingError {
  return failure("returned something that is not a request");
}

function headTooLarge(): ShapingError {
  return failure(`returned more than ${MAX_HEAD_LENGTH / 1024} KiB of headers, path and query`);
}

function parsed(json: string): Json {
  try {
    return parseJson(json);
  } catch {
    throw notARequest();
  }
}

/** JSON that comes back with the same values is sent as the sender's own bytes, so the provider's signature holds. */
function isSameJson(text: string, { decoded }: RequestView): boolean {
  if (decoded.format !== "json") return false;
  // The decoded fields hold a big integer as a string, and only the last of two fields with one name. The count shows
  // that a transform made the integer a string, or that the sender's bytes hold a field which the transform never saw.
  if (countStrings(text) !== countStrings(decoded.text as string)) return false;
  try {
    return JSON.stringify(parseJson(text)) === JSON.stringify(decoded.fields);
  } catch {
    return false;
  }
}

function countStrings(text: string): number {
  let count = 0;
  for (let at = text.indexOf('"'); at !== -1; at = text.indexOf('"', endOfString(text, at) + 1)) count++;
  return count;
}

/** Text keeps the sender's type only if it replaces text or JSON. Text in place of a form's fields is not a form. */
function typeFor(before: RequestView, isText: boolean): string {
  const type = asUtf8(before);
  if (!isText) return type !== undefined && /^[^;]*json/i.test(type) ? type : JSON_TYPE;
  return (/^(json|text)$/.test(before.decoded.format) ? type : undefined) ?? "text/plain; charset=utf-8";
}

/** Sorts the returned headers into the sender's own, and those that the transform set. */
function headersOf(returned: Json, input: TransformInput): { kept: Set<string>; set: Map<string, string> } {
  if (!isJsonObject(returned)) throw failure("returned headers that are not an object");
  const kept = new Set<string>();
  const set = new Map<string, string>();
  // Of two spellings of a name, the later one wins, as in `{ ...request.headers, "Content-Type": type }`.
  for (const [name, given] of new Map(Object.entries(returned).map(([name, value]) => [name.toLowerCase(), value]))) {
    if (given === null || name === "content-length") continue;
    const value = Array.isArray(given) ? given.join(", ") : String(given);
    const refuse = (what: string): ShapingError =>
      new ShapingError(withQuotedMessage(`the transform set a header ${what}`, HEADER_NAME.test(name) ? name : ""));
    if (value === input.headers[name]) kept.add(name);
    else if (!HEADER_NAME.test(name)) throw refuse("with an invalid name");
    else if (isReservedHeader(name) || isProxyHeader(name) || /^(svix-|(content|accept)-encoding$)/.test(name))
      throw refuse("that is reserved");
    else if (isJsonObject(given) || !/^[\t -~]*$/.test(value)) throw refuse("that is not printable ASCII on one line");
    else set.set(name, value);
  }
  return { kept, set };
}

/** Undefined if the path is unchanged. */
function pathOf(path: Json, input: TransformInput): string | undefined {
  if (path === input.path) return undefined;
  if (typeof path !== "string" || !/^(\/[^?]*)?$/.test(path))
    throw failure("returned a path that does not start with /, or that holds a ?");
  return asBytes(path);
}

/** Undefined if the query is unchanged. Hookdeck's form has it twice, and either may have been changed. */
function queryOf({ query, parsed_query }: Head, input: TransformInput): string | undefined {
  const returned = (query === input.queryText || query === undefined ? parsed_query : undefined) ?? query ?? "";
  if (returned === input.queryText || isDeepStrictEqual(returned, { ...input.queryFields })) return undefined;
  if (typeof returned === "string") return asBytes(returned.replace(/^\?/, ""));
  if (!isJsonObject(returned)) throw failure("returned a query that is neither text nor an object");
  const params = new URLSearchParams();
  for (const [name, values] of Object.entries(returned)) {
    for (const value of Array.isArray(values) ? values : [values]) {
      if (value !== null) params.append(name, typeof value === "object" ? JSON.stringify(value) : String(value));
    }
  }
  return params.toString();
}

/** In a request's path and query, one character is one byte. */
function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}
