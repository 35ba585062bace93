import { SECOND_MS } from "../../runtime/time.ts";
import { type DeliveryId, type EventId, timeOfId } from "../ids.ts";
import type { Version } from "./version.ts";

/** An event's place among those that share its key. The highest rank wins. */
export interface Ranking {
  /** A hash of the route, the field paths and the key's value. */
  key: string;
  /** The event's version under `skipStale`, and its `seq` under `debounce`. */
  rank: Version;
}

/** What a delivery keeps of the timing rules that applied when it was queued. It is stored as JSON. */
export interface DeliveryTiming {
  debounce?: Ranking;
  stale?: Ranking;
  unauthenticated?: true;
  /** The route's limit at the time. It counts only once the route has been deleted. */
  maxAgeSeconds?: number;
  /** The provider's limit for an interactive request. It counts if the route has none. */
  defaultMaxAgeSeconds?: number;
  /** A user asked for this very delivery, so it is sent although it is old or outranked. */
  forced?: true;
  /**
   * The first delivery of its burst. Only that row is rewritten as the burst grows, so its `supersededBy` names the
   * latest event for the whole burst.
   */
  firstId?: DeliveryId;
}

export function timingOf({ timing }: { timing?: string | null }): DeliveryTiming | undefined {
  return timing ? JSON.parse(timing) : undefined;
}

export function isRanked(timing: DeliveryTiming | undefined): boolean {
  return timing?.debounce !== undefined || timing?.stale !== undefined;
}

/** Whether sending both at once could let the lower rank arrive last. */
export function couldOvertake(a: DeliveryTiming | undefined, b: DeliveryTiming | undefined): boolean {
  return areRivals(a?.debounce, b?.debounce) || areRivals(a?.stale, b?.stale);
}

function areRivals(a: Ranking | undefined, b: Ranking | undefined): boolean {
  return a !== undefined && a.key === b?.key && a.rank !== b.rank;
}

/** The last time at which an attempt may start, or infinity. `route` is undefined once it has been deleted. */
export function expiryOf(
  eventId: EventId,
  timing: DeliveryTiming | undefined,
  route: { maxAgeSeconds: number | null } | undefined,
): number {
  const seconds = (route ? route.maxAgeSeconds : timing?.maxAgeSeconds) ?? timing?.defaultMaxAgeSeconds;
  if (seconds === undefined || timing?.forced) return Number.POSITIVE_INFINITY;
  return timeOfId(eventId) + Math.round(seconds * SECOND_MS);
}
