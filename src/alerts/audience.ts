import type { Alert, AlertKind } from "../model/alert.ts";
import type { Channel } from "../model/settings.ts";

/** The kinds that can replace an open alert of each kind, or keep it from opening. The surveys' `replaces` must agree. */
const REPLACED_BY: Partial<Record<AlertKind, AlertKind[]>> = {
  backlog_old: ["destination_down", "fifo_stuck"],
  destination_down: ["fifo_stuck"],
  deliveries_dead: ["fifo_stuck"],
  deliveries_blocked: ["fifo_stuck"],
  cap_near: ["cap_reached"],
};

/**
 * Whether a channel with these `kinds` takes an alert. It also takes the more serious alerts that replace its kinds.
 * Otherwise it would fall silent just when a problem got worse.
 */
function takesKind(kinds: AlertKind[] | null, kind: AlertKind): boolean {
  return kinds === null || kinds.some((wanted) => wanted === kind || REPLACED_BY[wanted]?.includes(kind));
}

/** Whether a channel is notified that this alert has opened, or that it has ended. */
export function isNotified(channel: Channel, { workspaceId, kind, resolution }: Alert): boolean {
  if (channel.workspaceId !== workspaceId) return false;
  // PagerDuty keeps an incident open until it is told otherwise, and ignores the end of an alert that it never had.
  if (channel.type === "pagerduty" && resolution !== null)
    return takesKind(channel.kinds, kind) || takesKind(channel.formerKinds, kind);
  return resolution !== "superseded" && takesKind(channel.kinds, kind);
}
