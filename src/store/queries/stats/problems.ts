import { type RawBuilder, sql } from "kysely";
import type { DeliveryId } from "../../../model/ids.ts";
import type { Problems } from "../../../model/problems.ts";
import { read } from "../../query.ts";

const oldest = (status: "queued" | "retrying"): RawBuilder<DeliveryId | null> => sql`case when ${sql.ref(status)} > 0
  then (select min(id) from deliveries where "destinationId" = "destinationStates".id and status = ${status}) end`;

/**
 * Healthy, idle sources and destinations have no row in the result, so it stays small in a large install. A failing
 * destination with no backlog has one if its latest failure came after `failedAfter`.
 */
export const problems = read(async ({ db }, failedAfter: number): Promise<Problems> => {
  const backlogs = await db
    .selectFrom("destinationStates")
    .select(["id", "queued", "retrying", "dead", "blocked", "downSince", "failingSince"])
    .select([oldest("queued").as("oldestQueuedId"), oldest("retrying").as("oldestRetryingId")])
    .where(
      sql<boolean>`queued + retrying + dead + blocked > 0
        or ("failingSince" is not null and "lastFailureAt" > ${failedAfter})`,
    )
    .execute();
  const sources = await db.selectFrom("sourceStates").select("id").where("failingSince", "is not", null).execute();
  const alerts = await db.selectFrom("alerts").select("subjectId").where("resolvedAt", "is", null).execute();
  return {
    backlogs,
    failingSourceIds: sources.map(({ id }) => id),
    alertedIds: alerts.map(({ subjectId }) => subjectId),
  };
});
