// The deliveries that a replay or a cancellation acts on.
import type { NewDelivery } from "./delivery.ts";
import type { RouteId } from "./ids.ts";
import type { Seen } from "./job.ts";
import type { TimingPlan } from "./timing/rule.ts";

export interface Chosen {
  /** The state in which a job saw the delivery. The delivery is left alone if that state has changed since. */
  seen?: Seen;
}

export interface DeliveryToReplay extends NewDelivery, Chosen {
  routeId: RouteId;
  /** The delivery's FIFO line. */
  orderKey: string;
  /** The destination's setting from which `orderKey` was computed. */
  orderingKey: string | null;
  plan?: TimingPlan;
  /** See `DeliveryTiming`. */
  forced?: true;
}
