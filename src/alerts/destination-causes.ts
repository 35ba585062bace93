import type { Fix } from "../model/alert.ts";
import type { Delivery } from "../model/delivery.ts";
import { type DeliveryId, timeOfId } from "../model/ids.ts";
import { withoutQuotation } from "../model/quoted-in-errors.ts";
import type { Destination } from "../model/settings.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, rfc3339 } from "../runtime/time.ts";
import type { DestinationStatus } from "../store/schema.ts";
import type { AgeMs } from "./ages.ts";
import { type Cause, counted, type IsOpen } from "./cause.ts";

export interface DestinationFacts
  extends Pick<
    DestinationStatus,
    "queued" | "retrying" | "dead" | "blocked" | "downSince" | "failingSince" | "lastError" | "oldestOpenId"
  > {
  retentionDays: number;
  oldestDeadId: DeliveryId | null;
  oldestBlockedId: DeliveryId | null;
  /** Undefined if every open delivery is still held by its route's delay or debounce. */
  longestWait?: { id: DeliveryId; since: number };
  /** A `dead` or `blocked` delivery that holds up a FIFO line. */
  stuckHead?: Pick<Delivery, "id" | "status" | "lastError">;
}

/** Long enough for a restart of the receiver, and the probe that follows it. */
const DOWN_MS = 2 * MINUTE_MS;
/** Under 5 minutes, so that the alert opens within 5 even after the wait for the next pass. */
const FAILING_MS = 4 * MINUTE_MS;
const BACKLOG_AGE_MS = 10 * MINUTE_MS;
const PAUSED_BACKLOG_AGE_MS = HOUR_MS;
/** A replayed or resumed backlog is old from its first moment, so it gets this long to drain. */
const BACKLOG_HOLD_MS = 5 * MINUTE_MS;

export function destinationCauses(to: Destination, facts: DestinationFacts, isOpen: IsOpen, ageMs: AgeMs): Cause[] {
  const causes = causesOf(to, facts, isOpen, ageMs);
  if (to.archivedAt === null) return causes;
  const cancelOpen = {
    label: "Cancel them",
    operation: "jobs.create",
    input: { action: "cancel", destinationId: to.id },
  };
  // An archived destination raises an alert only once its deliveries keep events past their retention.
  return causes
    .filter(({ deliveryId }) => deliveryId && ageMs(timeOfId(deliveryId)) >= facts.retentionDays * DAY_MS)
    .map((cause) => ({
      ...cause,
      advice:
        "It is archived, and its deliveries keep their events past retention. Cancel them, or restore it and deliver them.",
      fixes: [cause.fixes.find(({ label }) => label.startsWith("Cancel")) ?? cancelOpen],
    }));
}

function causesOf(to: Destination, facts: DestinationFacts, isOpen: IsOpen, ageMs: AgeMs): Cause[] {
  if (facts.stuckHead) {
    // A stuck head explains both the dead or blocked count and the backlog, so it replaces those alerts. But a retrying
    // delivery must be the head of another line, since only heads are tried, so the receiver may be down as well.
    const alsoDown = facts.retrying > 0 ? down(to, facts, isOpen, ageMs) : undefined;
    return [stuck(to, facts.stuckHead), ...(alsoDown ? [alsoDown] : [])];
  }
  return [
    down(to, facts, isOpen, ageMs) ?? backlog(to, facts, isOpen, ageMs),
    facts.dead > 0 && facts.oldestDeadId ? dead(to, facts.dead, facts.oldestDeadId) : undefined,
    facts.blocked > 0 && facts.oldestBlockedId ? blocked(to, facts.blocked, facts.oldestBlockedId) : undefined,
  ].filter((cause) => cause !== undefined);
}

function stuck({ name }: Destination, { id, status, lastError }: NonNullable<DestinationFacts["stuckHead"]>): Cause {
  return {
    kind: "fifo_stuck",
    deliveryId: id,
    replaces: ["destination_down", "backlog_old", "deliveries_dead", "deliveries_blocked"],
    message: `A ${status} delivery is holding up the FIFO destination "${name}".${lastErrorText(lastError)}`,
    advice: "Nothing in its line is delivered until it is replayed, or cancelled.",
    fixes: [
      { label: "Replay the head", operation: "deliveries.replay", input: { id } },
      { label: "Cancel the head", operation: "deliveries.cancel", input: { id } },
    ],
  };
}

function down(to: Destination, facts: DestinationFacts, isOpen: IsOpen, ageMs: AgeMs): Cause | undefined {
  const { downSince, failingSince, oldestOpenId } = facts;
  // With no open delivery, or while paused, no attempt could show a recovery, so the alert would never end.
  if (to.paused || !oldestOpenId) return undefined;
  const cause: Pick<Cause, "kind" | "replaces" | "deliveryId"> = {
    kind: "destination_down",
    replaces: ["backlog_old"],
    deliveryId: oldestOpenId,
  };
  const lastError = lastErrorText(facts.lastError);
  const wasDown = isOpen("destination_down");
  if (downSince !== null && (wasDown || ageMs(downSince) >= DOWN_MS)) {
    return {
      ...cause,
      message: `The destination "${to.name}" has been down since ${rfc3339(downSince)}.${lastError}`,
      advice:
        "Bring the receiver back, or correct the URL. It is probed each minute, and the backlog then goes by itself.",
      fixes: [],
    };
  }
  // A receiver that answers 4xx, or that gets few events, is never marked as down.
  if (failingSince === null || !(wasDown || (facts.retrying > 0 && ageMs(failingSince) >= FAILING_MS)))
    return undefined;
  return {
    ...cause,
    message: `Every attempt to the destination "${to.name}" has failed since ${rfc3339(failingSince)}.${lastError}`,
    advice:
      "Mend the receiver, or correct the URL. Deliveries are retried on their schedule, or at once if you replay them.",
    fixes: [bulk("Retry them now", "replay", to, "retrying")],
  };
}

function backlog(to: Destination, facts: DestinationFacts, isOpen: IsOpen, ageMs: AgeMs): Cause | undefined {
  if (!facts.longestWait) return undefined;
  const { id, name, paused } = to;
  const { id: deliveryId, since } = facts.longestWait;
  const ageToOpen = paused ? PAUSED_BACKLOG_AGE_MS : BACKLOG_AGE_MS;
  if (ageMs(since) < (isOpen("backlog_old") ? BACKLOG_AGE_MS / 2 : ageToOpen)) return undefined;

  const waiting = counted(facts.queued + facts.retrying, "delivery", "deliveries");
  const message = `The destination "${name}" has ${waiting} waiting, the oldest since ${rfc3339(since)}.`;
  const cause = { kind: "backlog_old", holdMs: BACKLOG_HOLD_MS, deliveryId, message } as const;
  if (paused) {
    const resume = { label: "Resume the destination", operation: "destinations.update", input: { id, paused: false } };
    return { ...cause, advice: "It is paused.", fixes: [resume] };
  }
  if (facts.retrying === 0) {
    const advice = "Events come faster than it takes them. Raise maxConcurrency or rateLimitPerSecond, if it can cope.";
    return { ...cause, advice, fixes: [] };
  }
  return {
    ...cause,
    message: message + lastErrorText(facts.lastError),
    advice: "Mend the receiver. They are retried on the destination's schedule, or at once if you replay them.",
    fixes: [bulk("Retry them now", "replay", to, "retrying")],
  };
}

function dead(to: Destination, count: number, deliveryId: DeliveryId): Cause {
  return {
    kind: "deliveries_dead",
    deliveryId,
    message: `The destination "${to.name}" has ${counted(count, "dead delivery", "dead deliveries")}.`,
    advice:
      "They are not retried again. Mend the receiver and replay them, or cancel them. Until then their events are kept from retention.",
    fixes: [bulk("Replay them", "replay", to, "dead"), bulk("Cancel them", "cancel", to, "dead")],
  };
}

function blocked(to: Destination, count: number, deliveryId: DeliveryId): Cause {
  return {
    kind: "deliveries_blocked",
    deliveryId,
    message: `The destination "${to.name}" has ${counted(count, "blocked delivery", "blocked deliveries")}.`,
    advice: "Each one's error names the cause. Correct the URL, HOOKHOLD_EGRESS_ALLOW or the route, then replay them.",
    fixes: [bulk("Replay them", "replay", to, "blocked"), bulk("Cancel them", "cancel", to, "blocked")],
  };
}

function bulk(label: string, action: string, { id }: Destination, status: string): Fix {
  return { label, operation: "jobs.create", input: { action, destinationId: id, status } };
}

/**
 * Leaves out what the error quotes, because alerts go to channels. A redirect's Location often repeats the URL's path,
 * which may hold a secret, and a transform's message may hold parts of the event.
 */
function lastErrorText(error: string | null): string {
  return error === null ? "" : ` Last error: ${withoutQuotation(error).replace(/\.$/, "")}.`;
}
