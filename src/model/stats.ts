import type { AlertKind } from "./alert.ts";
import type { DeliveryId, EventId } from "./ids.ts";

/** The columns of the stats table that hold sums. */
export const METRICS = [
  "verified",
  "authenticated",
  "unattempted",
  "failed",
  "accepted",
  "duplicate",
  "attempts",
  "delivered",
  "deliveredInReplay",
  "dead",
  "blocked",
  "skipped",
  "attemptDurationMs",
  "deliveryLatencyMs",
  // The metrics above count work, by when it was done. Those below count present states, by when the event was
  // received.
  "verifiedNow",
  "authenticatedNow",
  "unattemptedNow",
  "failedNow",
  "acceptedNow",
  "duplicateNow",
  "deliveredNow",
  "retryingNow",
  "deadNow",
  "blockedNow",
  "skippedNow",
] as const;
export type Metric = (typeof METRICS)[number];
export type Span = "minute" | "hour" | "month";
export type Sums = Record<Metric, number>;

export const NO_SUMS: Readonly<Sums> = Object.fromEntries(METRICS.map((metric) => [metric, 0])) as Sums;

/** The numbers of the whole install, for the metrics endpoint. */
export interface Totals {
  /** Since the first start. Monthly stats are never deleted, so these only grow. */
  sums: Sums;
  backlog: Record<"queued" | "retrying" | "dead" | "blocked", number>;
  destinationsDown: number;
  oldestOpenId: DeliveryId | null;
  oldestPendingId: EventId | null;
  openAlerts: Map<AlertKind, number>;
  notificationsWaiting: number;
}
