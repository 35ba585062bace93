import { sql } from "kysely";
import { distinct, takeBytes } from "../../model/collections.ts";
import { isOpen } from "../../model/delivery.ts";
import { OUTCOMES, type StoredEvent } from "../../model/event.ts";
import type { WorkspaceId } from "../../model/ids.ts";
import { DAY_MS } from "../../model/time.ts";
import { write } from "../query.ts";
import type { Session } from "../session.ts";
import { listEvents } from "./events.ts";
import { lockDeliveriesOf } from "./repair.ts";

/** Small, because capture waits for the writer meanwhile. */
const ROWS_AT_ONCE = 200;
const BYTES_AT_ONCE = 16 * 1024 * 1024;
const MINUTE_STATS_KEPT_MS = 2 * DAY_MS;
const HOUR_STATS_KEPT_MS = 90 * DAY_MS;
const JOBS_KEPT_MS = 30 * DAY_MS;
const DECIDED = OUTCOMES.filter((outcome) => outcome !== "pending");

export const retentionQueries = {
  /** Deletes the next batch of events received before `until`, and returns where to go on, or null at the end. */
  deleteEvents: write(
    async (session, workspaceId: WorkspaceId, until: number, cursor: string | null): Promise<string | null> => {
      const page = { order: "asc", cursor, limit: ROWS_AT_ONCE } as const;
      const old = await listEvents(session, { workspaceId, outcomes: DECIDED, until }, page);
      const events = takeBytes(old, BYTES_AT_ONCE, ({ sizeBytes }) => sizeBytes);
      if (events.length > 0) await deleteUnlessOwed(session, events);
      return events.at(-1)?.id ?? null;
    },
  ),

  /** Deletes a batch of expired dedup keys and captured responses. True if there may be more. */
  deleteExpired: write(async ({ db }, now: number): Promise<boolean> => {
    const claims = await sql`delete from claims where "sweepAt" <= ${now} and id in (
      select id from claims where "sweepAt" <= ${now} limit ${sql.lit(ROWS_AT_ONCE)})`.execute(db);
    const responses = await sql`delete from responses where ("deliveryId", number) in (
      select "deliveryId", number from responses where "expiresAt" <= ${now} limit ${sql.lit(ROWS_AT_ONCE)})`.execute(
      db,
    );
    return [claims, responses].some(({ numAffectedRows }) => Number(numAffectedRows) === ROWS_AT_ONCE);
  }),

  /** Deletes the old stats of these workspaces, sources and destinations, and old jobs. */
  deleteHistory: write(async (session, ownerIds: string[], now: number): Promise<void> => {
    const stats = session.db.deleteFrom("stats").where("ownerId", "in", session.list(ownerIds));
    await stats
      .where("span", "=", "minute")
      .where("startsAt", "<", now - MINUTE_STATS_KEPT_MS)
      .execute();
    await stats
      .where("span", "=", "hour")
      .where("startsAt", "<", now - HOUR_STATS_KEPT_MS)
      .execute();
    await session.db
      .deleteFrom("jobs")
      .where("finishedAt", "<", now - JOBS_KEPT_MS)
      .execute();
  }),

  reclaimSpace: write((session): Promise<boolean> => session.reclaimSpace()),
};

async function deleteUnlessOwed(session: Session, candidates: StoredEvent[]): Promise<void> {
  const sources = await session.lock("sourceStates", distinct(candidates.map(({ sourceId }) => sourceId)));
  const candidateIds = candidates.map(({ id }) => id);
  const { changes, deliveries } = await lockDeliveriesOf(session, candidateIds);
  const owed = new Set(
    deliveries.filter((row) => isOpen(row.status) || row.orderKey !== null).map((row) => row.eventId),
  );
  const finished = deliveries.filter(({ eventId }) => !owed.has(eventId));
  const eventIds = session.list(candidateIds.filter((id) => !owed.has(id)));
  const deliveryIds = session.list(finished.map(({ id }) => id));

  const { db } = session;
  await db.deleteFrom("responses").where("deliveryId", "in", deliveryIds).execute();
  await db.deleteFrom("attempts").where("deliveryId", "in", deliveryIds).execute();
  await db.deleteFrom("deliveries").where("id", "in", deliveryIds).execute();
  await db.deleteFrom("requests").where("id", "in", eventIds).execute();
  const deleted = await db
    .deleteFrom("events")
    .where("id", "in", eventIds)
    .returning(["sourceId", "feedPosition"])
    .execute();

  for (const { sourceId, feedPosition } of deleted) {
    const source = sources.get(sourceId);
    if (source) source.feedFloor = Math.max(source.feedFloor, feedPosition ?? 0);
  }
  await session.update("sourceStates", [...sources.values()]);
  for (const delivery of finished) changes.forget(delivery);
  await changes.save();
}
