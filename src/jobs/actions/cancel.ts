import { announceHold } from "../../deliver/announce-hold.ts";
import { announceRepair } from "../../deliver/replay.ts";
import { type Delivery, isSettled, OPEN_STATUSES } from "../../model/delivery.ts";
import type { DestinationId } from "../../model/ids.ts";
import { type JobRun, jobAction } from "../action.ts";

/** Cancels deliveries. While it runs, the lanes hold back those that it has yet to look at (model/job-hold.ts). */
export const cancel = jobAction<Delivery, Record<never, never>>({
  input: {},
  selectors: ["destinationId", "status"],
  refusal: ({ selection }) =>
    selection.statuses?.some(isSettled)
      ? { field: "status", message: "a delivered, cancelled or skipped delivery cannot be cancelled" }
      : undefined,

  walk({ workspaceId, selection: { destinationId, sourceId, statuses = OPEN_STATUSES, since, until } }) {
    return { deliveries: { workspaceId, destinationId, sourceId, statuses, since, until } };
  },

  needsRequest: () => false,
  pick: (_run, { delivery }) => (delivery && !isSettled(delivery.status) ? delivery : undefined),

  async apply(run, deliveries, step) {
    const targets = deliveries.map(({ id, destinationId, cycle, status }) => ({
      id,
      destinationId,
      seen: { cycle, status },
    }));
    announceRepair(run, await run.store.deliveries.cancel({ targets, job: step, now: run.clock.now() }));
    if (targets.length < step.processed) await signalLanes(run);
  },

  accepted: async (run) => announceHold(run, run.job.id, await busyDestinations(run)),
  ended: signalLanes,
});

/** Signals the delivery lanes to read again, because the job no longer holds some deliveries. */
async function signalLanes(run: JobRun): Promise<void> {
  for (const id of await busyDestinations(run)) run.signals.emit("queued", id);
}

async function busyDestinations({ store, catalog, workspaceId, selection }: JobRun): Promise<DestinationId[]> {
  const busy = await store.queue.busyDestinations();
  if (selection.destinationId) return busy.filter((id) => id === selection.destinationId);
  await catalog.refresh();
  return busy.filter((id) => catalog.get("destination", id)?.workspaceId === workspaceId);
}
