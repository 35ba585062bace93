// The fields of a channel and the rules between them, which the channel operations and `apply` share.
import { z } from "zod";
import { ALERT_KINDS } from "../model/alert.ts";
import { CHANNEL_TYPES, type Channel } from "../model/settings.ts";
import { invalid } from "./problem.ts";

export const MAX_CHANNELS = 20;

export const channelFields = {
  type: z.enum(CHANNEL_TYPES).describe("slack takes the URL of an incoming webhook, and pagerduty a routing key."),
  url: z.string().trim().max(2000).describe("Where to post. For pagerduty, by default its US endpoint. Write-only."),
  routingKey: z
    .string()
    .trim()
    .regex(/^[\w-]{1,128}$/, "must be the integration key alone, which has 32 letters and digits")
    .describe("For pagerduty: the key of an Events API v2 integration. Write-only."),
  kinds: z
    .array(z.enum(ALERT_KINDS))
    .min(1, "must name at least one kind of alert. For every kind, use null")
    .max(100)
    .nullable()
    .describe("Only these kinds of alert, and those that replace them. By default, every kind."),
};

/** Checks a new or changed channel, and fills in what derives from the change. */
export function checkedChannel(channel: Channel, before: Channel | undefined, isKeyGiven: boolean): Channel {
  const refuse = (field: string, message: string): never => {
    throw invalid([{ field, message }]);
  };
  const { type, url, signingSecret, routingKey } = channel;
  const kinds = channel.kinds && ALERT_KINDS.filter((kind) => channel.kinds?.includes(kind));
  if (type !== "webhook" && signingSecret !== null) refuse("signingSecret", 'is only for the type "webhook"');
  if (type !== "pagerduty") {
    if (routingKey !== null) refuse("routingKey", 'is only for the type "pagerduty"');
    return { ...channel, kinds, formerKinds: [] };
  }
  if (routingKey === null) refuse("routingKey", 'is required for the type "pagerduty"');
  if (before?.type !== type) return { ...channel, kinds, formerKinds: [] };
  // The key travels in the body, so whoever could move the URL alone could read the key.
  if (!isKeyGiven && new URL(url).origin !== new URL(before.url).origin)
    refuse("routingKey", "must be given again when the URL moves to another host");
  const formerKinds = ALERT_KINDS.filter(
    (kind) =>
      kinds?.includes(kind) === false && (before.formerKinds.includes(kind) || (before.kinds?.includes(kind) ?? true)),
  );
  return { ...channel, kinds, formerKinds };
}
