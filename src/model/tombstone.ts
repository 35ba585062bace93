import type { NewAuditEntry } from "./audit.ts";
import { notesOf, type StoredEvent } from "./event.ts";
import type { EventId, JobId, SourceId } from "./ids.ts";

type Tombstone = Pick<
  StoredEvent,
  "id" | "erasedAt" | "eventType" | "dedupKey" | "verifyAgainAt" | "sizeBytes" | "notes" | "senderWait"
>;

const ERASED_HINT = "The details were erased with the event.";

/** The columns that erasure overwrites: all that a sender wrote, and the hints that may quote it. */
export function tombstoneOf(event: Pick<StoredEvent, "id" | "notes">, erasedAt: number): Tombstone {
  const before = notesOf(event);
  const notes = { ...before, failures: before.failures?.map((failure) => ({ ...failure, hint: ERASED_HINT })) };
  return {
    id: event.id,
    erasedAt,
    eventType: null,
    dedupKey: null,
    verifyAgainAt: null,
    sizeBytes: 0,
    senderWait: null,
    notes: event.notes === null ? null : JSON.stringify(notes),
  };
}

/** An event and its duplicates are one group, named by the original's id. A released duplicate stands alone. */
export function originalIdOf({ id, outcome, duplicateOf }: StoredEvent): EventId {
  return outcome === "duplicate" ? (duplicateOf ?? id) : id;
}

/** One transaction of an erasure. */
export interface Erasure {
  events: { id: EventId; sourceId: SourceId }[];
  /** The stored ids of the dedup keys that these events may hold. */
  dedupKeyIds: string[];
  now: number;
  audit?: NewAuditEntry;
  /** The job that counts these events. Once it has been stopped, nothing is erased. */
  jobId?: JobId;
}

export type ErasableEvent = Pick<StoredEvent, "id" | "sourceId" | "sizeBytes" | "dedupStrategy" | "dedupKey">;
