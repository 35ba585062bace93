import type { Services } from "../catalog/services.ts";
import { distinct } from "../model/collections.ts";
import { type EventWithRequest, notesOf } from "../model/event.ts";
import type { SourceId } from "../model/ids.ts";
import { commitDecided, decideAll } from "./admit-events.ts";
import type { Candidate } from "./decide.ts";

/** Runs the source's present verifier over failed events, and returns how many pass. Those go on as if new, once. */
export async function reverify(
  services: Services,
  sourceId: SourceId,
  events: EventWithRequest[],
  dryRun: boolean,
): Promise<number> {
  const candidates = events.flatMap(({ event, request }): Candidate[] => {
    const earlierFailures = notesOf(event).failures ?? [];
    if (earlierFailures.some(({ final }) => final)) return [];
    return [{ seq: event.seq, receivedAt: event.receivedAt, request, earlierFailures }];
  });
  if (candidates.length === 0) return 0;

  const decided = await decideAll(services, sourceId, candidates);
  if (dryRun) return decided.decisions.filter(({ verificationState }) => verificationState !== "failed").length;
  const admitted = await commitDecided(services, decided, "failed");
  for (const id of distinct(admitted.deliveries.map(({ destinationId }) => destinationId)))
    services.signals.emit("queued", id);
  return admitted.passed;
}
