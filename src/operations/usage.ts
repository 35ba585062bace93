import { z } from "zod";
import { rfc3339, startOfMonth, startOfNextMonth } from "../runtime/time.ts";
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
      const acceptedEvents = month?.accepted ?? 0;
      return {
        periodStart: rfc3339(startOfMonth(now)),
        periodEnd: rfc3339(startOfNextMonth(now)),
        acceptedEvents,
        duplicateEvents: month?.duplicate ?? 0,
        failedEvents: month?.failed ?? 0,
        attempts: month?.attempts ?? 0,
        capReached: limits.monthlyEventCap !== null && acceptedEvents >= limits.monthlyEventCap,
        limits,
        sources: allOf(context, "source")
          .filter(({ archivedAt }) => archivedAt === null)
          .map(({ id, name }) => ({ id, name, activeDestinations: activeDestinationCount(context, id) })),
      };
    },
  }),
};
