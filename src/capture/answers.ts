import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { Answer } from "../providers/index.ts";

/** An answer may echo a sender's text. These headers stop a browser from running that text as a page. */
const SAFETY = {
  "x-content-type-options": "nosniff",
  "content-security-policy": "sandbox; default-src 'none'",
  "cache-control": "no-store",
};
const SAFETY_HEADERS = Object.entries(SAFETY).flat();

/** An answer whose body may be bytes, as a handler's is. */
export type Reply = Omit<Answer, "body"> & { body: string | Buffer };

export function send(response: ServerResponse, { status, headers, body }: Reply): void {
  const list = SAFETY_HEADERS.slice();
  for (const name in headers) if (!SAFETY_HEADERS.includes(name)) list.push(name, headers[name] as string);
  if (status !== 204) list.push("content-length", String(Buffer.byteLength(body)));
  response.writeHead(status, list).end(body);
}

/**
 * Writes an answer straight to the socket, for when Node has no usable response object. The caller closes the socket.
 */
export function sendRaw(socket: Duplex, { status, headers, body }: Answer): void {
  const lines = Object.entries({ ...SAFETY, ...headers, connection: "close" }).map((pair) => `${pair.join(": ")}\r\n`);
  const length = `content-length: ${Buffer.byteLength(body)}\r\n`;
  socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}${length}\r\n${body}`);
}

const JSON_TYPE = { "content-type": "application/json" };

export function acknowledgement(eventId: string): Answer {
  return { status: 200, headers: JSON_TYPE, body: `{"id":"${eventId}"}` };
}

export function refusal(status: number, code: string, detail: string, headers: Record<string, string> = {}): Answer {
  const body = JSON.stringify({ type: "about:blank", status, code, detail });
  return { status, headers: { "content-type": "application/problem+json", ...headers }, body };
}

const retryAfter = (seconds: number): Record<string, string> => ({ "retry-after": String(seconds) });

/** HEAD and OPTIONS are stored only as handshakes. */
export const CAPTURED_METHODS = new Set(["POST", "PUT", "PATCH", "DELETE", "GET", "HEAD", "OPTIONS"]);

/** The answer to a request that only checks that the ingest URL is alive. See `isProbe`. */
export const PROBE: Answer = { status: 200, headers: { "content-type": "text/plain" }, body: "ok\n" };
export const UNKNOWN_SOURCE = refusal(404, "not_found", "No source has this ingest URL.");
export const BAD_METHOD = refusal(405, "method_not_allowed", "This method is not captured.", {
  allow: [...CAPTURED_METHODS].join(", "),
});
export const PAUSED = refusal(
  429,
  "source_paused",
  "The source is paused. The request was not stored.",
  retryAfter(60),
);
export const OVER_CAP = refusal(
  429,
  "limit_reached",
  "The workspace has reached its monthly event cap. The request was not stored.",
  retryAfter(3600),
);
export const OVERLOADED = refusal(
  503,
  "overloaded",
  "Too many bytes are being received. The request was not stored.",
  retryAfter(5),
);
export const TOO_MANY_CONNECTIONS = refusal(
  503,
  "overloaded",
  "Too many connections or unfinished requests are open. Send the request again.",
  retryAfter(5),
);
export const TOO_MANY_FAILED = refusal(
  429,
  "failed_limit_reached",
  "The request failed verification, and the source has reached its limit on failed events. The request was not stored.",
  retryAfter(60),
);
export const TOO_MANY_UNTRUSTED = refusal(
  429,
  "untrusted_limit_reached",
  "The source has reached its limit on duplicates, handshakes and unverified events. The request was not stored.",
  retryAfter(60),
);
export const KEY_UNAVAILABLE = refusal(
  503,
  "key_unavailable",
  "The provider's key could not be fetched to verify the request. The request was not stored.",
  retryAfter(30),
);
export const DISK_FULL = refusal(
  503,
  "disk_full",
  "The disk is nearly full. The request was not stored.",
  retryAfter(60),
);
export const UNAVAILABLE = refusal(
  503,
  "store_unavailable",
  "The store is unavailable. Send the request again.",
  retryAfter(5),
);

export function tooLarge(maxBodyBytes: number): Answer {
  return refusal(
    413,
    "body_too_large",
    `The body is over the limit of ${maxBodyBytes} bytes. The request was not stored.`,
  );
}
