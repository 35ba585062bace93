import type { CustomFetch } from "openid-client";
import { type EgressClient, OPERATOR } from "../../egress/index.ts";
import { SignOnError } from "./error.ts";

const TIMEOUT_MS = 10_000;
const MAX_RESPONSE_BYTES = 1024 * 1024;
const STATUSES_WITHOUT_BODY = [204, 205, 304];

/** A `fetch` for openid-client that goes through the egress guard, because the issuer's metadata may name any URL. */
export function guardedFetch(egress: Pick<EgressClient, "send">): CustomFetch {
  return async (url, { method, headers, body }) => {
    const { origin, pathname, search } = new URL(url);
    const result = await egress.send({
      workspaceName: OPERATOR,
      origin,
      path: pathname + search,
      method: method as "GET" | "POST",
      headers: Object.entries(headers).flat(),
      body: body ? Buffer.from(String(body)) : undefined,
      timeoutMs: TIMEOUT_MS,
      keepResponseBytes: MAX_RESPONSE_BYTES,
    });
    const unavailable = (cause: string): SignOnError =>
      new SignOnError("issuer_unavailable", `Hookhold could not reach the issuer: ${cause.replace(/\.?$/, ".")}`);
    if (result.kind !== "response") throw unavailable(result.message);
    const { statusCode, truncated, contentType = "" } = result;
    if (statusCode >= 500) throw unavailable(`${origin} answered ${statusCode}`);
    if (truncated) throw unavailable(`the answer of ${origin} broke off, or is larger than 1 MiB`);
    const content = STATUSES_WITHOUT_BODY.includes(statusCode) ? null : new Uint8Array(result.body);
    return new Response(content, { status: statusCode, headers: { "content-type": contentType } });
  };
}
