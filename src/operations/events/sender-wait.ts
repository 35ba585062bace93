import { z } from "zod";
import type { StoredEvent } from "../../model/event.ts";
import { UNANSWERED_CAUSES, type UnansweredCause, waitRecordOf } from "../../model/handler-answer.ts";

const REASONS: Record<UnansweredCause, string> = {
  no_delivery: "The event was not queued for a destination that could answer.",
  several_destinations: "Several HTTP destinations take the event. Name one in the source's respondWith.",
  paused: "The destination was paused.",
  delayed: "The route delays or debounces the event.",
  behind_head: "The delivery was behind a FIFO head that had failed.",
  skipped: "The delivery was skipped.",
  attempt_failed: "The first attempt did not get a 2xx.",
  incomplete: "The handler's answer was over 256 KiB, broke off, or could not be decompressed.",
  timeout: "No first attempt had ended by the deadline.",
  busy: "Too many senders, or too many bytes of their requests and answers, were waiting.",
  shutdown: "Hookhold was shutting down.",
  sender_left: "The sender had closed its connection.",
};

export const senderWaitSchema = z
  .object({
    outcome: z.enum(["relayed", ...UNANSWERED_CAUSES]).describe("relayed, or why the sender did not get that answer."),
    reason: z.string().nullable(),
    waitedMs: z.int(),
    destinationId: z.string().nullable().describe("Whose answer was relayed."),
    statusCode: z.int().nullable(),
  })
  .nullable()
  .describe("Set if the sender was to get the handler's own answer. The answer's body is not kept.");

export function presentSenderWait(event: StoredEvent): z.output<typeof senderWaitSchema> {
  const record = waitRecordOf(event);
  if (!record) return null;
  const { outcome, waitedMs, destinationId = null, statusCode = null } = record;
  return { outcome, reason: outcome === "relayed" ? null : REASONS[outcome], waitedMs, destinationId, statusCode };
}
