// A trace's identity and its sampling derive from the event's id, so nothing is stored for them, and every node and
// every later attempt arrives at the same values. A sender has no influence on either.
import { hash } from "node:crypto";
import type { DeliveryId, EventId } from "../model/ids.ts";

export interface SpanIds {
  traceId: string;
  spanId: string;
}

/** W3C Trace Context, version 00. An id of all zeros is invalid. */
const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}$/;

/** A UUID has the 128 bits of a trace id, so a user can find a trace from its event, and the reverse. */
export function traceIdOf(id: EventId): string {
  return id.replaceAll("-", "");
}

/** The root span. It starts with the UUID's variant bits, so it is never zero. */
export function captureSpanIdOf(id: EventId): string {
  return id.slice(19, 23) + id.slice(24);
}

export function attemptSpanIdOf(id: DeliveryId, attemptNumber: number): string {
  return hash("sha256", `${id} ${attemptNumber}`).slice(0, 16);
}

/**
 * Compares the leading digits of the trace id's last 7 bytes with a threshold, as OpenTelemetry's consistent sampling
 * does. In a UUIDv8 only the first three of those digits are random, which still resolves a ratio to 1 in 4,096.
 */
export function isSampled(id: EventId, ratio: number): boolean {
  return ratio >= 1 || Number.parseInt(id.slice(21, 23) + id.slice(24, 34), 16) >= (1 - ratio) * 2 ** 48;
}

/** Puts this context in a flat list of headers, in place of any that the sender supplied. */
export function setTraceContext(headers: string[], { traceId, spanId }: SpanIds, sampled: boolean): void {
  let kept = 0;
  for (let at = 0; at < headers.length; at += 2) {
    if (/^trace(parent|state)$/i.test(headers[at] as string)) continue;
    headers[kept++] = headers[at] as string;
    headers[kept++] = headers[at + 1] as string;
  }
  headers.length = kept;
  headers.push("traceparent", `00-${traceId}-${spanId}-${sampled ? "01" : "00"}`);
}

/** The span that the sender's own `traceparent` names, from a stored request's headers. */
export function sendersSpanOf(headersJson: string): SpanIds | undefined {
  if (!/traceparent/i.test(headersJson)) return undefined;
  const headers: string[] = JSON.parse(headersJson);
  const at = headers.findIndex((text, index) => index % 2 === 0 && text.toLowerCase() === "traceparent");
  const [, traceId, spanId] = TRACEPARENT.exec(at < 0 ? "" : (headers[at + 1] as string)) ?? [];
  return traceId && spanId ? { traceId, spanId } : undefined;
}
