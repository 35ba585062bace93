import type { Fence } from "../coordination/partition.ts";
import type { NextStep } from "../model/attempt-result.ts";
import type { Skip } from "../model/delivery.ts";
import type { DueDelivery } from "../model/due-delivery.ts";
import type { DestinationId } from "../model/ids.ts";
import { expiryOf, isRanked } from "../model/timing/delivery-timing.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Store } from "../store/store.ts";

interface GateDeps {
  store: Pick<Store, "queue">;
  catalog: Pick<Catalog, "get">;
  clock: Pick<Clock, "now">;
}

/** `gone`: the store has skipped the delivery, or has changed it since the lane read it. */
export type Passage = "send" | "gone" | Skip;

const EXPIRED: Skip = { skipReason: "expired" };

/** Applies a route's timing rules to one destination's deliveries as their attempts start. */
export class TimingGate {
  readonly #deps: GateDeps;
  readonly #destinationId: DestinationId;
  readonly #fence: Fence | undefined;

  constructor(deps: GateDeps, destinationId: DestinationId, fence: Fence | undefined) {
    this.#deps = deps;
    this.#destinationId = destinationId;
    this.#fence = fence;
  }

  /** False if `check` would let the delivery pass without asking the store. */
  readonly mustCheck = (due: DueDelivery): boolean => isRanked(due.timing) || this.isExpired(due);

  readonly isExpired = (due: DueDelivery): boolean => {
    const expiry = this.#expiryOf(due);
    return expiry !== Number.POSITIVE_INFINITY && this.#deps.clock.now() > expiry;
  };

  async check(due: DueDelivery): Promise<Passage> {
    if (this.isExpired(due)) return EXPIRED;
    if (!isRanked(due.timing)) return "send";
    const { store, clock } = this.#deps;
    const { id, cycle } = due.delivery;
    const request = { id, cycle, destinationId: this.#destinationId, now: clock.now(), fence: this.#fence };
    return (await store.queue.startRanked(request)) ? "send" : "gone";
  }

  /** Brings a retry that would come too late forward to the expiry, so that the delivery frees its FIFO line on time. */
  limit(due: DueDelivery, next: NextStep): NextStep {
    if (next.status !== "retrying") return next;
    return { ...next, scheduledAt: Math.min(next.scheduledAt, this.#expiryOf(due) + 1) };
  }

  #expiryOf({ delivery: { eventId, routeId }, timing }: DueDelivery): number {
    return expiryOf(eventId, timing, routeId === null ? undefined : this.#deps.catalog.get("route", routeId));
  }
}
