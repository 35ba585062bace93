// A route's timing settings, and what they make of one event before the store is consulted.
import { readExactField, readField } from "../../filters/field-path.ts";
import type { RequestView } from "../../requests/request.ts";
import { passedVerification, type VerificationState } from "../../requests/verdict.ts";
import { digest } from "../../runtime/digest.ts";
import { SECOND_MS } from "../../runtime/time.ts";
import type { RouteId } from "../ids.ts";
import { MASK } from "../stored-request.ts";
import type { DeliveryTiming } from "./delivery-timing.ts";
import { versionOf } from "./version.ts";

export interface TimingSettings {
  delaySeconds: number | null;
  debounce: { key: string; seconds: number; maxSeconds?: number } | null;
  skipStale: { key: string; version: string } | null;
  maxAgeSeconds: number | null;
}

export const NO_TIMING: TimingSettings = { delaySeconds: null, debounce: null, skipStale: null, maxAgeSeconds: null };

export interface TimingRule extends TimingSettings {
  routeId: RouteId;
  /** Whether the route's destination is paused. */
  paused: boolean;
}

/** What the store needs to apply a route's timing to one event. */
export interface TimingPlan {
  timing: DeliveryTiming;
  delayMs: number;
  /** The `seconds` and `maxSeconds` of the route's debounce. */
  quietMs: number;
  maxWaitMs: number;
  paused: boolean;
}

export const NO_WAITS = { delayMs: 0, quietMs: 0, maxWaitMs: 0, paused: false };

export interface TimedEvent {
  seq: number;
  verificationState: VerificationState;
  /** The provider's limit for an interactive request. */
  defaultMaxAgeSeconds?: number;
}

/** Undefined if the route has no timing settings. */
export function timingRuleOf(
  { id: routeId, delaySeconds, debounce, skipStale, maxAgeSeconds }: TimingSettings & { id: RouteId },
  { paused }: { paused: boolean },
): TimingRule | undefined {
  if (!delaySeconds && !debounce && !skipStale && !maxAgeSeconds) return undefined;
  return { routeId, paused, delaySeconds, debounce, skipStale, maxAgeSeconds };
}

/** The field paths that the rule reads from each request. */
export function pathsOf({ debounce, skipStale }: TimingSettings): string[] {
  return [debounce?.key, skipStale?.key, skipStale?.version].filter((path) => path !== undefined);
}

/** The longest that these settings hold an event which no other event follows. */
export function waitSecondsOf({ delaySeconds, debounce }: TimingSettings): number {
  return Math.max(delaySeconds ?? 0, debounce?.seconds ?? 0);
}

/** Undefined if neither the route nor the provider limits when the event is sent. */
export function planTiming(
  rule: TimingRule | undefined,
  request: RequestView,
  { seq, verificationState, defaultMaxAgeSeconds }: TimedEvent,
): TimingPlan | undefined {
  if (!rule && defaultMaxAgeSeconds === undefined) return undefined;
  const { delaySeconds, debounce, skipStale, maxAgeSeconds } = rule ?? NO_TIMING;
  const timing: DeliveryTiming = {};
  if (maxAgeSeconds) timing.maxAgeSeconds = maxAgeSeconds;
  // The provider's limit starts after the route's own wait, so that a delay does not make every such request expire.
  if (defaultMaxAgeSeconds !== undefined)
    timing.defaultMaxAgeSeconds = defaultMaxAgeSeconds + waitSecondsOf(rule ?? NO_TIMING);

  // The paths are part of each hash, so values that were read from different fields are never compared.
  const debounceKey = debounce && keyOf(request, debounce.key, [rule?.routeId, debounce.key]);
  if (debounceKey) timing.debounce = { key: debounceKey, rank: `n${seq}` };
  if (skipStale) {
    const key = keyOf(request, skipStale.key, [rule?.routeId, skipStale.key, skipStale.version]);
    const versions = readExactField(request, skipStale.version).values;
    const rank = versions.length === 1 ? versionOf(versions[0]) : undefined;
    if (key && rank) timing.stale = { key, rank };
  }
  if (timing.debounce && timing.stale && debounce?.maxSeconds !== undefined) timing.bounded = true;
  if (!passedVerification(verificationState)) timing.unauthenticated = true;
  return {
    timing,
    delayMs: toMs(delaySeconds ?? 0),
    quietMs: toMs(debounce?.seconds ?? 0),
    maxWaitMs: toMs(debounce?.maxSeconds ?? Number.POSITIVE_INFINITY),
    paused: rule?.paused ?? false,
  };
}

/** A hash of the value at `path`. Undefined if the value is missing, empty or masked, which unrelated events share. */
function keyOf(request: RequestView, path: string, scope: unknown[]): string | undefined {
  const { values, complete } = readField(request, path);
  // Numbers become text, so that the ids 42 and "42" are one key.
  const texts = values.map((value) =>
    typeof value === "string" ? value : value === null ? "" : JSON.stringify(value),
  );
  const isBlank = (text: string): boolean => text === "" || text === "[]" || text === "{}" || text.includes(MASK);
  return complete && !texts.some(isBlank) ? digest(JSON.stringify([scope, texts])) : undefined;
}

function toMs(seconds: number): number {
  return Math.round(seconds * SECOND_MS);
}
