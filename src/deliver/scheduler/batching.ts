// Chooses the deliveries that go together in one call of a sink.
import type { DueDelivery } from "../../model/due-delivery.ts";
import { RanksInUse } from "./ranks-in-use.ts";
import { mustWaitFor } from "./unrecorded-attempts.ts";

export interface BatchBounds {
  count: number;
  /** No delivery joins a batch that it would take past this size. */
  bytes: number;
}

export interface Gathered {
  deliveries: DueDelivery[];
  /** No later delivery could join, so waiting for more would gain nothing. */
  isFull: boolean;
}

/** Undefined if none of the buffered deliveries is free to start. */
export function gather(
  buffered: readonly DueDelivery[],
  isFree: (due: DueDelivery) => boolean,
  bounds: BatchBounds,
): Gathered | undefined {
  const first = buffered.find(isFree);
  if (!first) return undefined;
  const deliveries = [first];
  if (bounds.count === 1 || !first.request) return { deliveries, isFull: true };

  const ranks = new RanksInUse();
  if (first.timing) ranks.add(first.timing);
  let bytes = first.sizeBytes;
  for (let at = buffered.indexOf(first) + 1; at < buffered.length && deliveries.length < bounds.count; at++) {
    const due = buffered[at] as DueDelivery;
    const { orderKey } = due.delivery;
    if (!isFree(due)) continue;
    if (orderKey !== null && deliveries.some(({ delivery }) => mustWaitFor(orderKey, delivery.orderKey))) continue;
    if (due.timing && !ranks.allows(due.timing)) continue;
    bytes += due.sizeBytes;
    if (!due.request || bytes > bounds.bytes) return { deliveries, isFull: true };
    deliveries.push(due);
    if (due.timing) ranks.add(due.timing);
  }
  return { deliveries, isFull: deliveries.length === bounds.count || bytes >= bounds.bytes };
}
