import type { ReactNode } from "react";
import { Link } from "react-router";
import { SKIP_REASON_TEXTS } from "../../src/model/skip-reasons.ts";
import type { Attempt, Delivery } from "../api/types.ts";
import { Pill, type Tone } from "../ui/pill.tsx";
import { Ahead } from "../ui/time.tsx";

export type Status = Delivery["status"];

export const STATUSES: Record<Status, { label: string; tone: Tone }> = {
  queued: { label: "Queued", tone: "info" },
  retrying: { label: "Retrying", tone: "warn" },
  delivered: { label: "Delivered", tone: "good" },
  dead: { label: "Dead", tone: "bad" },
  blocked: { label: "Blocked", tone: "bad" },
  cancelled: { label: "Cancelled", tone: "plain" },
  skipped: { label: "Skipped", tone: "plain" },
};

export function StatusPill({ status }: { status: Status }): ReactNode {
  return <Pill tone={STATUSES[status].tone}>{STATUSES[status].label}</Pill>;
}

/** Only some kinds of destination answer with a status code, so an attempt's success is read from its error. */
export function AnswerPill({ attempt: { statusCode, error } }: { attempt: Attempt }): ReactNode {
  if (error === null) return <Pill tone="good">{statusCode ?? "Delivered"}</Pill>;
  return <Pill tone="bad">{statusCode ?? "Failed"}</Pill>;
}

const HELD_BY = {
  paused: "Waits for the destination to be resumed",
  fifo_head: "Waits behind the FIFO head",
  rate_limit: "Waits for the rate limit",
  batch: "Waits for more events to fill its batch",
  delay: "Delayed by its route",
  debounce: "Waits for a later event with its key",
};

/** What happens next to a delivery. */
export function Outlook({ delivery }: { delivery: Delivery }): ReactNode {
  const { status, waitingOn, nextAttemptAt, expiresAt, skipReason, supersededBy } = delivery;
  if (skipReason)
    return (
      <>
        {SKIP_REASON_TEXTS[skipReason]} {supersededBy && <Link to={`/events/${supersededBy}`}>See that event</Link>}
      </>
    );
  if (nextAttemptAt && (waitingOn?.reason === "delay" || waitingOn?.reason === "debounce"))
    return (
      <>
        {HELD_BY[waitingOn.reason]}. First attempt <Ahead at={nextAttemptAt} />
      </>
    );
  if (waitingOn) return HELD_BY[waitingOn.reason];
  if (expiresAt && !nextAttemptAt)
    return (
      <>
        Expires <Ahead at={expiresAt} />, before its next retry
      </>
    );
  if (delivery.blocksFifo) return "Holds up its FIFO line until it is replayed or cancelled";
  if (status === "dead" || status === "blocked")
    return delivery.eventErased ? "Its event has been erased" : "No more attempts until it is replayed";
  if (!nextAttemptAt) return null;
  return (
    <>
      Next attempt <Ahead at={nextAttemptAt} />
    </>
  );
}
