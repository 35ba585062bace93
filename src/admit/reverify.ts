import type { Candidate } from "../model/admission.ts";
import { type EventWithRequest, notesOf } from "../model/event.ts";
import type { SourceId } from "../model/ids.ts";
import type { Breakdown } from "../model/job.ts";
import { distinct } from "../runtime/collections.ts";
import { commitDecided, type Decided, decideAll } from "./admit-events.ts";
import { maxBatchEvents } from "./batch-size.ts";
import type { AdmitDeps } from "./dependencies.ts";
import { extendGapsTo } from "./late-events.ts";

/**
 * Runs the source's current verifier over failed events. Each event that passes is admitted like a new one, at most
 * once.
 */
export async function reverify(deps: AdmitDeps, sourceId: SourceId, events: EventWithRequest[]): Promise<void> {
  await commitAgain(
    deps,
    await decideAll(
      deps,
      sourceId,
      events.flatMap((one) => candidateOf(one) ?? []),
    ),
  );
}

/** Returns undefined if the event's failure is final, as after a reused nonce. */
export function candidateOf({ event, request }: EventWithRequest): Candidate | undefined {
  const earlierFailures = notesOf(event).failures ?? [];
  if (earlierFailures.some(({ final }) => final)) return undefined;
  return { seq: event.seq, receivedAt: event.receivedAt, request, earlierFailures };
}

/**
 * Commits new decisions about failed events, in transactions of the usual size. Returns what became of the events that
 * passed.
 */
export async function commitAgain(deps: AdmitDeps, decided: Decided): Promise<Breakdown> {
  const batchSize = maxBatchEvents(deps.catalog, decided.sourceId);
  const accepted = decided.decisions.filter(({ outcome }) => outcome === "accepted");
  await extendGapsTo(
    deps,
    decided.sourceId,
    accepted.map(({ receivedAt }) => receivedAt),
  );
  const breakdown = { delivered: 0, duplicate: 0, unrouted: 0 };
  for (let from = 0; from < decided.decisions.length; from += batchSize) {
    const decisions = decided.decisions.slice(from, from + batchSize);
    const candidates = decided.candidates.slice(from, from + batchSize);
    const {
      passed,
      duplicates,
      deliveries,
      skipped = [],
    } = await commitDecided(deps, { ...decided, decisions, candidates }, "failed");
    for (const id of distinct(deliveries.map(({ destinationId }) => destinationId))) deps.signals.emit("queued", id);
    const delivered = distinct([...deliveries.map(({ eventId }) => eventId), ...skipped]).length;
    breakdown.delivered += delivered;
    breakdown.duplicate += duplicates;
    breakdown.unrouted += passed - delivered - duplicates;
  }
  return breakdown;
}
