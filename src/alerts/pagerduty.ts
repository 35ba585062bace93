// Events for PagerDuty's Events API v2. An alert's id is its `dedup_key`, so a notification that is sent twice pages
// once, and the alert's end resolves what its opening triggered.
import type { AlertKind } from "../model/alert.ts";
import type { NotificationId } from "../model/ids.ts";
import type { ChannelMessage } from "./channel-message.ts";

export const PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue";

/** PagerDuty refuses a longer summary. */
const MAX_SUMMARY_LENGTH = 1024;

/** Every other kind is an `error`. `critical` means that requests may be lost, and `warning` that nothing has failed yet. */
const SEVERITIES: Partial<Record<AlertKind, "critical" | "warning">> = {
  capture_refused: "critical",
  cap_reached: "critical",
  disk_low: "critical",
  store_rewound: "critical",
  backlog_old: "warning",
  cap_near: "warning",
  source_silent: "warning",
  trigger_behind: "warning",
};

/** The events to send, in order. A test triggers an alert and resolves it, so that it leaves nothing open. */
export function pagerDutyEvents(routingKey: string, id: NotificationId, message: ChannelMessage): object[] {
  const { workspace, timestamp, data } = message;
  const keys = { routing_key: routingKey, dedup_key: data?.id ?? id };
  const resolve = { ...keys, event_action: "resolve" };
  const trigger = (summary: string, details: object): object => ({
    ...keys,
    event_action: "trigger",
    client: "Hookhold",
    payload: {
      summary: summary.slice(0, MAX_SUMMARY_LENGTH).toWellFormed(),
      source: `Hookhold, workspace ${workspace}`,
      timestamp,
      group: workspace,
      ...details,
    },
  });
  if (!data) return [trigger("Hookhold test: alerts will arrive here.", { severity: "info" }), resolve];
  if (data.status === "resolved") return [resolve];
  const { kind, subject, advice } = data;
  const severity = SEVERITIES[kind] ?? "error";
  const custom_details = { message: data.message, advice, subject };
  return [trigger(data.message, { severity, class: kind, component: subject.name, custom_details })];
}
