import { z } from "zod";
import { DELIVERY_COUNTS, type DeliveryCount, EVENT_COUNT_NAMES, type EventCount } from "../model/counts.ts";
import { METRICS, NO_SUMS, type Sums } from "../model/stats.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, rfc3339 } from "../runtime/time.ts";
import { counterOwners } from "./counter-owners.ts";
import { visibleStates } from "./destinations/visible-states.ts";
import { allOf, findId } from "./find.ts";
import { operation } from "./operation.ts";
import { invalid } from "./problem.ts";
import { idOrNameOf, timeOutput } from "./schemas.ts";

const RANGES = {
  hour: { span: "minute", bucketMs: MINUTE_MS, buckets: 60 },
  day: { span: "hour", bucketMs: HOUR_MS, buckets: 24 },
  week: { span: "hour", bucketMs: 6 * HOUR_MS, buckets: 28 },
  month: { span: "hour", bucketMs: DAY_MS, buckets: 30 },
} as const;

const HANDLED = [...EVENT_COUNT_NAMES, "delivered", "dead", "blocked", "skipped"] as const;

const countsSchema = z.object({
  events: z.object({
    verified: z.int(),
    authenticated: z.int(),
    unattempted: z.int(),
    failed: z.int(),
    accepted: z.int(),
    duplicate: z.int(),
  }),
  deliveries: z.object({
    attempts: z.int().describe("Counted by end time, like the means."),
    delivered: z.int(),
    retrying: z.int(),
    dead: z.int(),
    blocked: z.int(),
    skipped: z.int(),
  }),
  handled: z
    .record(z.enum(HANDLED), z.int())
    .describe(
      "How many times an event or delivery entered each state, by the time of entry. These counts never fall, even when retention deletes events.",
    ),
  meanAttemptMs: z.number().nullable(),
  meanLatencyMs: z.number().nullable().describe("From capture to the receiver's 2xx. Replays are left out."),
});

function presentSums(sums: Sums): z.output<typeof countsSchema> {
  const mean = (total: number, count: number): number | null => (count > 0 ? Math.round(total / count) : null);
  const present = <Name extends EventCount | DeliveryCount>(names: readonly Name[]): Record<Name, number> =>
    Object.fromEntries(names.map((name) => [name, sums[`${name}Now`]])) as Record<Name, number>;
  return {
    events: present(EVENT_COUNT_NAMES),
    deliveries: { attempts: sums.attempts, ...present(DELIVERY_COUNTS) },
    handled: Object.fromEntries(HANDLED.map((name) => [name, sums[name]])) as Pick<Sums, (typeof HANDLED)[number]>,
    meanAttemptMs: mean(sums.attemptDurationMs, sums.attempts),
    meanLatencyMs: mean(sums.deliveryLatencyMs, sums.delivered - sums.deliveredInReplay),
  };
}

export const stats = {
  get: operation({
    summary: "Show counts of events and deliveries over time, and the backlog",
    description:
      "Events and deliveries count by their present state, at the time when the event was received. " +
      "A source has the counts of events, and a destination those of deliveries.",
    method: "GET",
    path: "/stats",
    scopes: ["read"],
    bySource: true,
    input: z.strictObject({
      range: z.enum(["hour", "day", "week", "month"]).default("day").describe("How far back to go."),
      sourceId: idOrNameOf("source").optional(),
      destinationId: idOrNameOf("destination").optional(),
    }),
    output: z.object({
      since: timeOutput.describe(
        "Where the first bucket starts. Given this `since`, the lists return the rows counted.",
      ),
      bucketSeconds: z.int(),
      totals: countsSchema,
      series: z.array(countsSchema.extend({ startsAt: timeOutput })).describe("Oldest first."),
      backlog: z.object({ queued: z.int(), retrying: z.int(), dead: z.int(), blocked: z.int() }),
      uncountedDestinationIds: z
        .array(z.string())
        .describe(
          "With access to only some sources: destinations left out of totals and series, as others share them.",
        ),
    }),
    async run(context, input) {
      const { store, clock, caller, catalog } = context;
      const { span, bucketMs, buckets } = RANGES[input.range];
      const sourceId = findId(context, "source", input.sourceId);
      const destinationId = findId(context, "destination", input.destinationId);
      const { ownerIds, uncounted } = await counterOwners(context, { sourceId, destinationId });
      if (ownerIds[0] !== caller.workspace.id && span === "minute") {
        throw invalid([
          {
            field: "range",
            message: "a source's or destination's counts are kept by the hour, so ask for a day or more",
          },
        ]);
      }

      const since = (Math.floor(clock.now() / bucketMs) - buckets + 1) * bucketMs;
      const totals = { ...NO_SUMS };
      const series = Array.from({ length: buckets }, () => ({ ...NO_SUMS }));
      for (const row of await store.stats.series(ownerIds, span, since)) {
        const bucket = series[Math.min(Math.floor((row.startsAt - since) / bucketMs), buckets - 1)] as Sums;
        for (const metric of METRICS) {
          bucket[metric] += row[metric];
          totals[metric] += row[metric];
        }
      }

      const routed = sourceId && catalog.routesFrom(sourceId).map((route) => route.destinationId);
      const states = await visibleStates(
        context,
        destinationId ? [destinationId] : routed || allOf(context, "destination").map(({ id }) => id),
      );
      const backlog = { queued: 0, retrying: 0, dead: 0, blocked: 0 };
      for (const state of states.values())
        for (const status of ["queued", "retrying", "dead", "blocked"] as const) backlog[status] += state[status];

      return {
        since: rfc3339(since),
        bucketSeconds: bucketMs / 1000,
        totals: presentSums(totals),
        series: series.map((sums, at) => ({ startsAt: rfc3339(since + at * bucketMs), ...presentSums(sums) })),
        backlog,
        uncountedDestinationIds: uncounted,
      };
    },
  }),
};
