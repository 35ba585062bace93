// Results that the kinds which speak HTTP have in common.
import type { EgressResponse, EgressResult, TlsOptions } from "../egress/index.ts";
import { BLOCKED, type Outcome, UNREACHABLE } from "../model/outcome.ts";
import type { SendResult } from "./sink.ts";

/** A fault that every message would meet, such as a wrong secret. It counts towards marking the destination down. */
export const MISCONFIGURED: Outcome = { status: "retry", cause: "rejected", receiverFault: true };

/** Under TLS 1.3, some servers refuse a client certificate by closing the connection, without an alert. */
const CLOSED = /\((ECONNRESET|EPIPE|UND_ERR_SOCKET)\)$/;

export function unanswered({ kind, message }: Exclude<EgressResult, EgressResponse>, tls?: TlsOptions): SendResult {
  if (kind === "blocked") return { outcome: BLOCKED, error: message };
  const hint = tls?.cert && CLOSED.test(message) ? ". The server may have refused the client certificate" : "";
  return { outcome: UNREACHABLE, error: message + hint };
}

/** The members of a JSON object. Any other body has none. */
export function jsonOf({ body }: EgressResponse): Record<string, unknown> {
  try {
    return Object(JSON.parse(new TextDecoder().decode(body)));
  } catch {
    return {};
  }
}
