// Says when and why a route's timing would hold or skip an event, if the event were routed now.
import { z } from "zod";
import { type RouteMatch, timingOf } from "../../bodies/route-task.ts";
import { routeStored } from "../../bodies/stored-body.ts";
import type { Skip } from "../../model/delivery.ts";
import type { EventWithRequest } from "../../model/event.ts";
import type { Route } from "../../model/settings.ts";
import { SKIP_REASON_TEXTS, SKIP_REASONS } from "../../model/skip-reasons.ts";
import { type DeliveryTiming, expiryOf } from "../../model/timing/delivery-timing.ts";
import { SECOND_MS } from "../../runtime/time.ts";
import type { Context } from "../operation.ts";

export const timingPreviewSchema = z
  .object({
    waitSeconds: z.number().describe("How long a new event like this one waits, if no other follows it."),
    skipReason: z.enum(SKIP_REASONS).nullable().describe("Why this event would be skipped if it were routed now."),
    supersededBy: z.string().nullable(),
    notes: z.array(z.string()).describe("What each rule makes of the event."),
  })
  .nullable()
  .describe("Null if no timing rule applies. `outcome` and `request` do not depend on it.");

export async function previewTiming(
  context: Context,
  route: Route,
  found: EventWithRequest,
): Promise<z.output<typeof timingPreviewSchema>> {
  const { catalog, store, clock } = context;
  const { event } = found;
  const destination = { ...catalog.require("destination", route.destinationId), paused: false };
  const rule = { filter: null, orderingKey: null, ...timingOf(route, destination) };
  const { verifier } = catalog.require("source", route.sourceId);
  const [{ plan }] = (await routeStored(context, found, [rule], { verifier })) as [RouteMatch];
  if (!plan) return null;

  const { timing } = plan;
  const expired: Skip | undefined =
    clock.now() > expiryOf(event.id, timing, route) ? { skipReason: "expired" } : undefined;
  const skip = (await store.deliveries.outranked(event.id, timing)) ?? expired;
  return {
    waitSeconds: Math.max(plan.delayMs, timing.debounce ? plan.quietMs : 0) / SECOND_MS,
    skipReason: skip?.skipReason ?? null,
    supersededBy: skip?.supersededBy ?? null,
    notes: [...(skip ? [SKIP_REASON_TEXTS[skip.skipReason]] : []), ...notesOn(route, timing)],
  };
}

function notesOn({ delaySeconds, debounce, skipStale }: Route, timing: DeliveryTiming): string[] {
  const maxAgeSeconds = timing.maxAgeSeconds ?? timing.defaultMaxAgeSeconds;
  const atMost = debounce?.maxSeconds === undefined ? "" : `, or ${debounce.maxSeconds} s after the first`;
  return [
    delaySeconds && `Its first attempt starts no sooner than ${delaySeconds} s after it is received.`,
    debounce &&
      (timing.debounce
        ? `It waits until no event with its ${debounce.key} has come for ${debounce.seconds} s${atMost}. A later one supersedes it.`
        : `It has no value at ${debounce.key}, so it is not debounced.`),
    skipStale &&
      (timing.stale
        ? `It is skipped once an event with its ${skipStale.key} and a higher ${skipStale.version} is routed.`
        : `It is never stale: that needs a value at ${skipStale.key}, and a number or an RFC 3339 time at ${skipStale.version}.`),
    maxAgeSeconds && `No attempt starts once it is ${maxAgeSeconds} s old.`,
  ].filter((note) => typeof note === "string");
}
