import { sql } from "kysely";
import type { DeliveryId, DestinationId, SourceId } from "../../../model/ids.ts";
import type { Span } from "../../../model/stats.ts";
import { read, scan } from "../../query.ts";
import type { DestinationStatus, Sequence, StatsRow } from "../../schema.ts";
import { destinationForSources } from "./for-sources.ts";

export const statsQueries = {
  /** The rows of these workspaces, sources or destinations from `since` on. A span with no activity has no row. */
  series: scan((session, ownerIds: string[], span: Span, since: number): Promise<StatsRow[]> => {
    return session.db
      .selectFrom("stats")
      .selectAll()
      .where("ownerId", "in", session.list(ownerIds))
      .where("span", "=", span)
      .where("startsAt", ">=", since)
      .execute();
  }),

  /** Each workspace's `accepted` events in the month that starts at `monthStart`. */
  acceptedInMonth: read(async (session, workspaceIds: string[], monthStart: number): Promise<Map<string, number>> => {
    const rows = await session.db
      .selectFrom("stats")
      .select(["ownerId", "accepted"])
      .where("ownerId", "in", session.list(workspaceIds))
      .where("span", "=", "month")
      .where("startsAt", "=", monthStart)
      .execute();
    return new Map(rows.map(({ ownerId, accepted }) => [ownerId, accepted]));
  }),

  destinationForSources,

  sources: read((session, ids: SourceId[]): Promise<Map<string, Sequence>> => session.get("sequences", ids)),

  destinations: read(async (session, ids: DestinationId[]): Promise<Map<string, DestinationStatus>> => {
    const oldest = (status: string) => sql<DeliveryId | null>`(
      select min(id) from deliveries where "destinationId" = "destinationStates".id and status = ${status})`;
    const rows = await session.db
      .selectFrom("destinationStates")
      .selectAll()
      .select([oldest("queued").as("oldestQueued"), oldest("retrying").as("oldestRetrying")])
      .where("id", "in", session.list(ids))
      .execute();
    return new Map(
      rows.map(({ oldestQueued, oldestRetrying, ...state }) => {
        const [oldestOpenId = null] = [oldestQueued, oldestRetrying].filter((id) => id !== null).sort();
        return [state.id, { ...state, oldestOpenId }];
      }),
    );
  }),
};
