import { z } from "zod";
import { extendGapsTo } from "../../admit/late-events.ts";
import { fanOut, routingOf } from "../../admit/route.ts";
import { routeStored } from "../../bodies/stored-body.ts";
import type { EventToRelease } from "../../model/admission.ts";
import type { StoredEvent } from "../../model/event.ts";
import { ID_PATTERN } from "../../model/ids.ts";
import { passedVerification } from "../../requests/verdict.ts";
import { distinct, groupBy } from "../../runtime/collections.ts";
import type { Catalog } from "../../settings/catalog.ts";
import { type JobRefusal, jobAction } from "../action.ts";

/** Routes duplicates as if they were new events. Each becomes `accepted`, so none is released twice. */
export const release = jobAction({
  input: {
    eventId: z
      .string()
      .regex(ID_PATTERN, "expected an event's id")
      .optional()
      .describe("For a release: only this duplicate."),
  },
  selectors: [],

  async refusal({ store, catalog, workspaceId, selection: { eventId } }) {
    if (!eventId) return undefined;
    const event = (await store.events.get([eventId])).get(eventId);
    if (event?.workspaceId !== workspaceId) return { field: "eventId", message: "no event has this id" };
    return releaseRefusal(catalog, event);
  },

  walk({ workspaceId, selection: { eventId, sourceId, since, until } }) {
    const sourceIds = sourceId && [sourceId];
    return { events: { workspaceId, id: eventId, sourceIds, since, until, outcomes: ["duplicate"] } };
  },

  // The request is loaded even if no route has a filter, because the routes may change during a batch.
  needsRequest: () => true,
  async pick(run, row): Promise<(EventToRelease & { receivedAt: number }) | undefined> {
    const { catalog, clock, job } = run;
    const { id, sourceId, receivedAt } = row.event;
    if (!row.request || releaseRefusal(catalog, row.event)) return undefined;
    const settingsVersion = catalog.version;
    const routing = routingOf(catalog, sourceId);
    const { verifier } = catalog.require("source", sourceId);
    const results = await routeStored(run, row, routing.rules, { tryKey: `${job.id} ${id}`, verifier });
    return { id, sourceId, receivedAt, settingsVersion, ...fanOut(routing, results, clock.now()) };
  },
  rowsWritten: ({ deliveries }) => 1 + deliveries.length,

  async apply(run, items, step) {
    const { store, signals, clock } = run;
    for (const [sourceId, own] of groupBy(items, (item) => item.sourceId))
      await extendGapsTo(
        run,
        sourceId,
        own.map(({ receivedAt }) => receivedAt),
      );
    const { sourceIds, deliveries } = await store.intake.release(items, step, clock.now());
    for (const id of sourceIds) signals.emit("accepted", id);
    for (const id of distinct(deliveries.map(({ destinationId }) => destinationId))) signals.emit("queued", id);
  },

  count({ store }, items, step) {
    const delivered = items.filter(({ deliveries }) => deliveries.length > 0).length;
    return store.jobs.advance(step, { delivered, duplicate: 0, unrouted: items.length - delivered });
  },
});

function releaseRefusal(catalog: Catalog, event: StoredEvent): JobRefusal | undefined {
  const { erasedAt, outcome, sourceId, verificationState } = event;
  if (erasedAt !== null) return { code: "event_erased", message: "The event has been erased." };
  if (outcome !== "duplicate")
    return {
      code: "event_not_duplicate",
      message: `Only a duplicate can be released, and this one's outcome is ${outcome}.`,
    };
  if (passedVerification(verificationState) || catalog.require("source", sourceId).verifier === null) return undefined;
  return { code: "not_authenticated", message: "Its source verifies now, and this event was not authenticated." };
}
