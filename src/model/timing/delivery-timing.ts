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
  /** The debounce has `maxSeconds`. To keep that promise, a higher version in a later burst does not make this stale. */
  bounded?: true;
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

export function rankingsOf({ debounce, stale }: DeliveryTiming): Ranking[] {
  return [debounce, stale].filter((ranking) => ranking !== undefined);
}

/**
 * The latest time to which a wait may be lengthened, by stale events or to fill a batch. It is half the maximum age,
 * which leaves the other half for the queue and for retries. Infinite without a maximum age.
 */
export function latestWaitOf(eventId: EventId, timing: DeliveryTiming | undefined): number {
  const seconds = timing?.maxAgeSeconds ?? timing?.defaultMaxAgeSeconds;
  return seconds === undefined ? Number.POSITIVE_INFINITY : timeOfId(eventId) + Math.round((seconds * SECOND_MS) / 2);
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
