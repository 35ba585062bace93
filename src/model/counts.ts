// Each count is defined by the filter of the list that it opens. The store's tallies and the dashboard's links both
// read these tables, so a number and its rows cannot drift apart.

import type { VerificationState } from "../requests/verdict.ts";
import type { DeliveryStatus } from "./delivery.ts";
import type { Outcome, StoredEvent } from "./event.ts";

type EventCountFilter = { outcome: Outcome } | { verificationState: VerificationState; includeDuplicates?: true };
export type EventState = Pick<StoredEvent, "outcome" | "verificationState">;

/** Inputs of `events.list`. */
export const EVENT_COUNTS = {
  verified: { verificationState: "verified", includeDuplicates: true },
  authenticated: { verificationState: "authenticated", includeDuplicates: true },
  unattempted: { verificationState: "unattempted", includeDuplicates: true },
  failed: { verificationState: "failed" },
  accepted: { outcome: "accepted" },
  duplicate: { outcome: "duplicate" },
} as const satisfies Record<string, EventCountFilter>;
export type EventCount = keyof typeof EVENT_COUNTS;

/** Values of `status` in `deliveries.list`. Queued is left out, so that admitting an event writes no row for each route. */
export const DELIVERY_COUNTS = [
  "delivered",
  "retrying",
  "dead",
  "blocked",
  "skipped",
] as const satisfies DeliveryStatus[];
export type DeliveryCount = (typeof DELIVERY_COUNTS)[number];

export const EVENT_COUNT_NAMES = Object.keys(EVENT_COUNTS) as EventCount[];

export function isCountedAs(name: EventCount, { outcome, verificationState }: EventState): boolean {
  const filter: EventCountFilter = EVENT_COUNTS[name];
  if ("outcome" in filter) return outcome === filter.outcome;
  return (
    verificationState === filter.verificationState && (outcome !== "duplicate" || filter.includeDuplicates === true)
  );
}

export function isDeliveryCount(status: DeliveryStatus): status is DeliveryCount {
  return (DELIVERY_COUNTS as readonly string[]).includes(status);
}
