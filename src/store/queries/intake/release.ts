import type { EventToRelease } from "../../../model/admission.ts";
import { type Delivery, PRIORITY } from "../../../model/delivery.ts";
import { type EventNotes, notesOf, type StoredEvent } from "../../../model/event.ts";
import type { EventId, SourceId } from "../../../model/ids.ts";
import type { JobStep } from "../../../model/job.ts";
import { distinct } from "../../../runtime/collections.ts";
import { write } from "../../query.ts";
import type { SourceState } from "../../schema.ts";
import { DeliveryChanges } from "../deliveries/delivery-changes.ts";
import { applyTiming, type TimedDelivery } from "../deliveries/timing/timing-changes.ts";
import { takeJobStep } from "../jobs.ts";
import { countBytes } from "./source-bytes.ts";

export interface Released {
  sourceIds: SourceId[];
  deliveries: Delivery[];
}

/**
 * Turns duplicates into accepted events, each with its deliveries and a place in the feed. The dedup keys stay with the
 * events that hold them. Nothing is written if the settings have changed, so the job selects the batch again.
 */
export const release = write(
  async (session, targets: EventToRelease[], step: JobStep, now: number): Promise<Released> => {
    const saveStep = await takeJobStep(session, step);
    const sources = await session.lock("sourceStates", distinct(targets.map(({ sourceId }) => sourceId)));
    const stateOf = ({ sourceId }: EventToRelease): SourceState => sources.get(sourceId) as SourceState;
    if (!saveStep || targets.some((target) => stateOf(target).settingsVersion > target.settingsVersion))
      return { sourceIds: [], deliveries: [] };

    const events = await session.get(
      "events",
      targets.map(({ id }) => id),
    );
    const changes = await DeliveryChanges.begin(
      session,
      targets.flatMap(({ deliveries }) => deliveries.map(({ destinationId }) => destinationId)),
    );
    const updates: Partial<StoredEvent>[] = [];
    const deliveries: Delivery[] = [];
    const timed: TimedDelivery[] = [];
    const breakdown = { delivered: 0, duplicate: 0, unrouted: 0 };
    for (const target of targets) {
      const event = events.get(target.id);
      if (event?.outcome !== "duplicate" || event.erasedAt !== null) continue;
      const { id: eventId, workspaceId, sourceId } = event;
      const released = { at: now, duplicateOf: event.duplicateOf as EventId };
      const notes = JSON.stringify({
        ...notesOf(event),
        skippedRoutes: target.skippedRoutes,
        released,
      } satisfies EventNotes);
      const feedPosition = ++stateOf(target).feedPosition;
      updates.push({ id: eventId, outcome: "accepted", duplicateOf: null, feedPosition, notes });
      for (const { id, destinationId, routeId, orderKey, plan } of target.deliveries) {
        const entry = { routeId, orderKey, priority: PRIORITY.bulk };
        const delivery = changes.add({ id, workspaceId, eventId, sourceId, destinationId }, entry, 0, now);
        deliveries.push(delivery);
        if (plan) timed.push({ delivery, plan });
      }
      breakdown[target.deliveries.length > 0 ? "delivered" : "unrouted"]++;
      changes.tally.workOf(workspaceId, sourceId, now).accepted++;
      countBytes(stateOf(target), event, { ...event, outcome: "accepted" });
      changes.tally.moveEvent(event, { ...event, outcome: "accepted" }, now);
    }

    if (timed.length > 0) await applyTiming(session, changes, timed, now);
    await session.update("events", updates);
    await session.update("sourceStates", [...sources.values()]);
    await changes.save();
    await saveStep(breakdown);
    return { sourceIds: [...sources.keys()] as SourceId[], deliveries };
  },
);
