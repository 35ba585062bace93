import { PAGERDUTY_URL } from "../../alerts/pagerduty.ts";
import { newId } from "../../model/ids.ts";
import type { Channel } from "../../model/settings.ts";
import { newSigningSecret } from "../../requests/signature.ts";
import { checkedChannel, MAX_CHANNELS } from "../channel-settings.ts";
import { allowedUrl } from "../destinations/build.ts";
import { conflict } from "../problem.ts";
import { changedFields } from "./diff.ts";
import { type Planner, refuse } from "./planner.ts";
import type { ChannelEntry } from "./schemas.ts";

export async function planChannels(planner: Planner, entries: ChannelEntry[]): Promise<void> {
  const { context } = planner;
  const channels = await planner.match("channel", entries, (entry, before) => {
    const { name, type } = entry;
    const kept = before?.type === type ? before : undefined;
    const defaultUrl = type === "pagerduty" ? PAGERDUTY_URL : undefined;
    const url =
      entry.url ?? kept?.url ?? defaultUrl ?? refuse("url", "is required for a new channel, and for another type");
    if (url !== before?.url) allowedUrl(context, url);
    const given = entry.signingSecret ?? kept?.signingSecret ?? null;
    const generated = type === "webhook" && given === null ? { signingSecret: newSigningSecret() } : undefined;
    const id = before?.id ?? newId<Channel["id"]>(context.clock.now());
    const workspaceId = context.caller.workspace.id;
    const secrets = { signingSecret: given, routingKey: entry.routingKey ?? kept?.routingKey ?? null, ...generated };
    const channel = { id, workspaceId, name, type, url, ...secrets, kinds: entry.kinds ?? null, formerKinds: [] };
    const after = checkedChannel(channel, before, entry.routingKey !== undefined);
    const baseline = before ?? { id, workspaceId, name, ...generated };
    // A channel's URL is its credential.
    return { after, baseline, generated, fields: changedFields(baseline, after, ["url"]) };
  });
  if (channels.length > MAX_CHANNELS) {
    throw conflict(
      "limit_reached",
      `A workspace can have ${MAX_CHANNELS} channels, and would have ${channels.length}.`,
    );
  }
}
