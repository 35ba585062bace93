import type { ReactNode } from "react";
import type { Event } from "../api/types.ts";
import { STATUSES } from "../deliveries/status.tsx";
import { Pill, type Tone } from "../ui/pill.tsx";

export const VERIFICATION_STATES: Record<Event["verificationState"], { label: string; tone: Tone }> = {
  verified: { label: "Verified", tone: "good" },
  authenticated: { label: "Authenticated", tone: "info" },
  unattempted: { label: "Unattempted", tone: "plain" },
  failed: { label: "Failed", tone: "bad" },
  pending: { label: "Pending", tone: "plain" },
};

export const OUTCOMES: Record<Event["outcome"], string> = {
  accepted: "Accepted",
  duplicate: "Duplicate",
  blocked: "Blocked",
  handshake: "Handshake",
  pending: "Pending",
};

export function titleOf(event: Event): string {
  return event.eventType ?? `${event.method} #${event.seq}`;
}

export function VerificationPill({ event }: { event: Event }): ReactNode {
  const { label, tone } = VERIFICATION_STATES[event.verificationState];
  return <Pill tone={tone}>{label}</Pill>;
}

const SKIPPED = { filtered: "Filtered out", disabled: "Destination disabled" };

const WORST_FIRST = ["dead", "blocked", "retrying", "queued", "cancelled", "skipped", "delivered"] as const;

/** The event's result in a word. With several deliveries, it shows the worst status. */
export function ResultPill({ event }: { event: Event }): ReactNode {
  const { outcome, deliveries } = event;
  if (event.erasedAt) return <Pill>Erased</Pill>;
  if (outcome !== "accepted") return <Pill tone={outcome === "blocked" ? "bad" : "plain"}>{OUTCOMES[outcome]}</Pill>;
  const worst = WORST_FIRST.find((status) => deliveries.some((delivery) => delivery.status === status));
  if (!worst) return <Pill>{event.skipped ? SKIPPED[event.skipped] : "Not routed"}</Pill>;
  const alike = deliveries.filter(({ status }) => status === worst).length;
  return (
    <Pill tone={STATUSES[worst].tone}>
      {STATUSES[worst].label}
      {deliveries.length > 1 && ` ${alike}/${deliveries.length}`}
    </Pill>
  );
}
