import { z } from "zod";
import type { Metric } from "../model/stats.ts";
import { rfc3339, startOfMonth, startOfNextMonth } from "../runtime/time.ts";
import { counterOwners } from "./counter-owners.ts";
import { allOf } from "./find.ts";
import { operation } from "./operation.ts";
import { activeDestinationCount } from "./routes/build.ts";
import { timeOutput } from "./schemas.ts";
import { limitsSchema } from "./workspaces.ts";

export const usage = {
  get: operation({
    summary: "Show this month's usage against the workspace's limits",
    method: "GET",
    path: "/usage",
    scopes: ["read"],
    bySource: true,
    input: z.strictObject({}),
    output: z.object({
      periodStart: timeOutput,
      periodEnd: timeOutput,
      acceptedEvents: z.int().describe("The events that count towards monthlyEventCap."),
      duplicateEvents: z.int(),
      failedEvents: z.int(),
      attempts: z.int(),
      capReached: z.boolean(),
      limits: limitsSchema,
      sources: z.array(z.object({ id: z.string(), name: z.string(), activeDestinations: z.int() })),
    }),
    async run(context) {
      const { id, limits } = context.caller.workspace;
      const now = context.clock.now();
      const [month] = await context.store.stats.series([id], "month", startOfMonth(now));
      // Sources and destinations have only hourly counters.
      const rows = context.caller.sources
        ? await context.store.stats.series((await counterOwners(context)).ownerIds, "hour", startOfMonth(now))
        : [month];
      const total = (metric: Metric): number => rows.reduce((sum, row) => sum + (row?.[metric] ?? 0), 0);
      return {
        periodStart: rfc3339(startOfMonth(now)),
        periodEnd: rfc3339(startOfNextMonth(now)),
        acceptedEvents: total("accepted"),
        duplicateEvents: total("duplicate"),
        failedEvents: total("failed"),
        attempts: total("attempts"),
        capReached: limits.monthlyEventCap !== null && (month?.accepted ?? 0) >= limits.monthlyEventCap,
        limits,
        sources: allOf(context, "source")
          .filter(({ archivedAt }) => archivedAt === null)
          .map(({ id, name }) => ({ id, name, activeDestinations: activeDestinationCount(context, id) })),
      };
    },
  }),
};
