// The handler's answer: a destination's response to an event's first attempt, relayed to the sender that waits for it.
import type { StoredEvent } from "./event.ts";
import type { DestinationId } from "./ids.ts";

export const MAX_ANSWER_BYTES = 256 * 1024;
export const MAX_WAIT_MS = 30_000;

/** `auto` covers the requests that the provider calls interactive. A named destination answers every request. */
export type RespondWith = "auto" | false | { destinationId: DestinationId; timeoutMs?: number };

export interface HandlerAnswer {
  status: number;
  contentType: string | undefined;
  /** Decompressed, and whole. */
  body: Buffer;
}

/** Why a sender got the usual acknowledgement in place of the handler's answer. */
export const UNANSWERED_CAUSES = [
  "no_delivery",
  "several_destinations",
  "paused",
  "delayed",
  "behind_head",
  "skipped",
  "attempt_failed",
  "incomplete",
  "timeout",
  "busy",
  "shutdown",
  "sender_left",
] as const;
export type UnansweredCause = (typeof UNANSWERED_CAUSES)[number];

export type WaitResult = UnansweredCause | { destinationId: DestinationId; answer: HandlerAnswer };

/** How a sender's wait ended, for the event's timeline. It holds nothing of the answer's body. */
export interface WaitRecord {
  outcome: "relayed" | UnansweredCause;
  waitedMs: number;
  destinationId?: DestinationId;
  statusCode?: number;
}

/** An event's `senderWait` holds a `WaitRecord` as JSON, or before that a sealed answer, which starts with a digit. */
export function isSealedAnswer(senderWait: string | null | undefined): senderWait is string {
  return typeof senderWait === "string" && !senderWait.startsWith("{");
}

export function waitRecordOf({ senderWait }: Pick<StoredEvent, "senderWait">): WaitRecord | undefined {
  return senderWait?.startsWith("{") ? JSON.parse(senderWait) : undefined;
}
