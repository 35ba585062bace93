// A running cancel job holds back the open deliveries that it may yet cancel. The hold is the job's own row, so it
// survives a restart, applies on every node, and ends with the job.
import { type Delivery, type DeliveryStatus, OPEN_STATUSES } from "./delivery.ts";
import { type DestinationId, timeOfId } from "./ids.ts";
import { boundOf, type Job, type JobSelection } from "./job.ts";

type Holdable = Pick<Delivery, "id" | "eventId" | "sourceId" | "status" | "position">;

export interface Hold {
  /** No delivery with a later position is held. */
  lastPosition: number;
  covers(delivery: Holdable): boolean;
}

/**
 * Which of one destination's deliveries a cancel job holds back. The job's `filter` is ignored here, because it needs
 * each body decoded. So a delivery that matches the rest of the selection is held until the job has processed it.
 */
export function holdOf(job: Job, destinationId: DestinationId): Hold | undefined {
  const selection: JobSelection = JSON.parse(job.selection);
  const { sourceId, since = 0, until = Number.POSITIVE_INFINITY } = selection;
  const statuses = new Set<DeliveryStatus>(selection.statuses ?? OPEN_STATUSES);
  // A delivery that was counted as queued is still cancelled after a failed attempt.
  if (job.countedBy && statuses.has("queued")) statuses.add("retrying");
  if ((selection.destinationId ?? destinationId) !== destinationId) return undefined;
  if (!OPEN_STATUSES.some((status) => statuses.has(status))) return undefined;

  const bound = boundOf(job);
  const lastPosition = bound ? (bound.positions[destinationId] ?? 0) : Number.MAX_SAFE_INTEGER;
  return {
    lastPosition,
    covers: (delivery) =>
      delivery.position <= lastPosition &&
      delivery.id > (job.cursor ?? "") &&
      delivery.id <= (bound?.endId ?? job.id) &&
      statuses.has(delivery.status) &&
      delivery.sourceId === (sourceId ?? delivery.sourceId) &&
      timeOfId(delivery.eventId) >= since &&
      timeOfId(delivery.eventId) < until,
  };
}
