import { z } from "zod";
import { assumedGapStart, isOutOfFanOut } from "../../model/gap.ts";
import type { Destination } from "../../model/settings.ts";
import { rfc3339 } from "../../runtime/time.ts";
import type { Context } from "../operation.ts";
import { timeOutput } from "../schemas.ts";
import { visibleRoutesTo } from "../visibility.ts";

const MAX_COUNTED = 1000;

export const missedSchema = z
  .object({
    count: z.int().describe("How many events."),
    accuracy: z
      .enum(["exact", "at_most", "unknown"])
      .describe(`A route's filter may refuse some (at_most). Counting stops at ${MAX_COUNTED} (unknown).`),
    since: timeOutput.describe("A backfill with this since and missedOnly sends them."),
  })
  .nullable()
  .describe("The events that arrived while the destination was disabled or archived, and that it has not had since.");

export async function presentMissed(
  context: Context,
  destination: Destination,
): Promise<z.output<typeof missedSchema>> {
  const routes = visibleRoutesTo(context, destination.id);
  const missed = await context.store.gaps.missed({
    destinationId: destination.id,
    routes: routes.map(({ id, sourceId }) => ({ id, sourceId })),
    assumedSince: isOutOfFanOut(destination) ? assumedGapStart(destination) : undefined,
    limit: MAX_COUNTED,
  });
  if (!missed) return null;
  const { count, since, routeIds } = missed;
  const hasFilter = routes.some(({ id, filter }) => filter !== null && routeIds.includes(id));
  return { count, accuracy: count >= MAX_COUNTED ? "unknown" : hasFilter ? "at_most" : "exact", since: rfc3339(since) };
}
