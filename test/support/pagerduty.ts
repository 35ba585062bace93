import { z } from "zod";
import { startReceiver } from "./receiver.ts";

export const ROUTING_KEY = "0123456789abcdef0123456789abcdef";

const keys = { routing_key: z.literal(ROUTING_KEY), dedup_key: z.string().max(255) };
const text = z.string().optional();

/** An event as the documentation of PagerDuty's Events API v2 describes it. */
const eventSchema = z.discriminatedUnion("event_action", [
  z.strictObject({ ...keys, event_action: z.literal("resolve") }),
  z.strictObject({
    ...keys,
    event_action: z.literal("trigger"),
    client: text,
    payload: z.strictObject({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(["critical", "error", "warning", "info"]),
      timestamp: z.iso.datetime().optional(),
      component: text,
      group: text,
      class: text,
      custom_details: z.looseObject({}).optional(),
    }),
  }),
]);

/** A loopback stand-in for PagerDuty, which opens and resolves alerts by their `dedup_key`. */
export async function startPagerDuty() {
  const open = new Map<string, object>();
  const actions: string[] = [];
  const { url } = await startReceiver((request) => {
    const { data: event } = eventSchema.safeParse(JSON.parse(request.text));
    if (!event) return 400;
    actions.push(event.event_action);
    if (event.event_action === "trigger") open.set(event.dedup_key, event.payload);
    else open.delete(event.dedup_key);
    return 202;
  });
  return { url, actions, open: () => [...open.values()] };
}
