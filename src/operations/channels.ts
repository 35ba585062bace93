import { z } from "zod";
import { testMessage } from "../alerts/channel-message.ts";
import { PAGERDUTY_URL } from "../alerts/pagerduty.ts";
import { sendMessage } from "../alerts/send-message.ts";
import { ALERT_KINDS } from "../model/alert.ts";
import { type ChannelId, newId, timeOfId } from "../model/ids.ts";
import { CHANNEL_TYPES, type Channel } from "../model/settings.ts";
import { newSigningSecret } from "../requests/signature.ts";
import { rfc3339 } from "../runtime/time.ts";
import { channelFields, checkedChannel, MAX_CHANNELS } from "./channel-settings.ts";
import { freeName } from "./default-names.ts";
import { allowedUrl } from "./destinations/build.ts";
import { signingSecretSchema } from "./destinations/schemas.ts";
import { allOf, find, remove, update } from "./find.ts";
import { type Context, operation } from "./operation.ts";
import { pageOfSettings, presentOne } from "./pages.ts";
import { conflict, invalid } from "./problem.ts";
import { deletedSchema, idOrNameOf, nameSchema, pageOf, paging, timeOutput } from "./schemas.ts";

const channelSchema = z.object({
  id: z.string(),
  name: z.string(),
  type: z.enum(CHANNEL_TYPES),
  host: z.string().describe("The rest of its URL is a secret."),
  kinds: z.array(z.enum(ALERT_KINDS)).nullable().describe("The kinds of alert that it takes. Null means all."),
  waiting: z.int().describe("How many notifications are waiting to be sent to it."),
  lastError: z.string().nullable().describe("Why the last attempt to send one failed."),
  createdAt: timeOutput,
});

async function presentChannels({ store }: Context, channels: Channel[]): Promise<z.output<typeof channelSchema>[]> {
  const waiting = await store.notifications.waiting(channels.map(({ id }) => id));
  return channels.map(({ id, name, type, url, kinds }) => ({
    id,
    name,
    type,
    host: new URL(url).host,
    kinds,
    waiting: waiting.get(id)?.count ?? 0,
    lastError: waiting.get(id)?.lastError ?? null,
    createdAt: rfc3339(timeOfId(id)),
  }));
}

const id = idOrNameOf("channel");
const optionalFields = {
  url: channelFields.url.optional(),
  routingKey: channelFields.routingKey.optional(),
  signingSecret: signingSecretSchema.optional(),
  kinds: channelFields.kinds.optional(),
};

export const channels = {
  create: operation({
    summary: "Send alerts to Slack, PagerDuty or a signed webhook",
    method: "POST",
    path: "/channels",
    scopes: ["write"],
    creates: true,
    input: z.strictObject({
      type: channelFields.type,
      ...optionalFields,
      name: nameSchema.optional().describe("By default, the URL's host."),
    }),
    output: channelSchema.extend({ signingSecret: z.string().nullable().describe("Shown only this once.") }),
    async run(context, { type, name, routingKey = null, kinds = null, ...input }) {
      const { signingSecret = type === "webhook" ? newSigningSecret() : null } = input;
      const url = input.url ?? (type === "pagerduty" ? PAGERDUTY_URL : undefined);
      if (url === undefined) throw invalid([{ field: "url", message: `is required for the type "${type}"` }]);
      const { host } = allowedUrl(context, url);
      const created = await context.catalog.change((draft) => {
        if (allOf(context, "channel").length >= MAX_CHANNELS)
          throw conflict("limit_reached", `A workspace can have ${MAX_CHANNELS} channels. Delete one first.`);
        const ids = { id: newId<ChannelId>(context.clock.now()), workspaceId: context.caller.workspace.id };
        const settings = { type, url, signingSecret, routingKey, kinds, formerKinds: [] };
        const channel = { ...ids, name: name ?? freeName(context, "channel", host), ...settings };
        return draft.put("channel", checkedChannel(channel, undefined, true));
      });
      return { ...(await presentOne(presentChannels, context, created)), signingSecret: created.signingSecret };
    },
  }),

  list: operation({
    summary: "List the channels that alerts go to",
    method: "GET",
    path: "/channels",
    scopes: ["read"],
    input: z.strictObject(paging),
    output: pageOf(channelSchema),
    run: (context, input) => pageOfSettings(allOf(context, "channel"), input, (page) => presentChannels(context, page)),
  }),

  get: operation({
    summary: "Show a channel",
    method: "GET",
    path: "/channels/{id}",
    scopes: ["read"],
    input: z.strictObject({ id }),
    output: channelSchema,
    run: (context, input) => presentOne(presentChannels, context, find(context, "channel", input.id)),
  }),

  update: operation({
    summary: "Change a channel's name, URL, secret or kinds of alert",
    method: "PATCH",
    path: "/channels/{id}",
    scopes: ["write"],
    input: z.strictObject({ id, name: nameSchema.optional(), ...optionalFields }),
    output: channelSchema,
    async run(context, { id, ...changes }) {
      if (changes.url !== undefined) allowedUrl(context, changes.url);
      const changed = await update(context, "channel", id, (before) =>
        checkedChannel({ ...before, ...changes }, before, changes.routingKey !== undefined),
      );
      return presentOne(presentChannels, context, changed);
    },
  }),

  delete: operation({
    summary: "Delete a channel",
    method: "DELETE",
    path: "/channels/{id}",
    scopes: ["write"],
    input: z.strictObject({ id }),
    output: deletedSchema,
    run: (context, input) => remove(context, "channel", input.id),
  }),

  test: operation({
    summary: "Send a test notification now",
    description: "It is tried once. If the channel does not accept it, the answer is 409 and says why.",
    method: "POST",
    path: "/channels/{id}/test",
    scopes: ["write"],
    input: z.strictObject({ id }),
    output: z.object({ id: z.string(), sent: z.literal(true) }),
    async run(context, input) {
      const channel = find(context, "channel", input.id);
      // The audit entry and its receipt are stored first, so that two requests with one Idempotency-Key cannot both
      // send.
      await context.store.audit.append(context.auditEntry?.());
      const now = context.clock.now();
      const error = await sendMessage(
        context,
        channel,
        newId(now),
        testMessage(context.caller.workspace, now),
        context.signal,
      );
      if (error !== null) throw conflict("channel_failed", `The test notification was not taken: ${error}`);
      return { id: channel.id, sent: true as const };
    },
  }),
};
