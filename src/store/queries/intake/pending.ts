import { sql } from "kysely";
import type { PendingPage } from "../../../model/admission.ts";
import type { EventWithRequest } from "../../../model/event.ts";
import type { EventId, SourceId, WorkspaceId } from "../../../model/ids.ts";
import { read, scan, write } from "../../query.ts";
import type { KeyHolder } from "../../schema.ts";
import { withRequests } from "../packs/read.ts";
import { unindexed } from "../paging.ts";

// A literal, because a planner uses a partial index only when it can see that the condition holds.
const PENDING = sql.lit("pending" as const);

export const pendingQueries = {
  /** The source's oldest pending events after `afterSeq`, in `seq` order. */
  pending: read(
    async (session, sourceId: SourceId, afterSeq: number, limit: number, maxBytes: number): Promise<PendingPage> => {
      session.keepToIndexOrder();
      const rows = await session.db
        .selectFrom("events")
        .select(["id", "seq", "receivedAt", "sizeBytes"])
        .where("sourceId", "=", sourceId)
        .where("outcome", "=", PENDING)
        .where("seq", ">", afterSeq)
        .orderBy("seq")
        .limit(limit)
        .execute();
      const found = await withRequests(session, rows, maxBytes);
      const events = found.rows.map(({ event: { seq, receivedAt }, request }) => ({ seq, receivedAt, request }));
      return { events, more: rows.length === limit || events.length < rows.length };
    },
  ),

  oldestPendingSeq: read(async (session, sourceId: SourceId): Promise<number | undefined> => {
    session.keepToIndexOrder();
    const oldest = await session.db
      .selectFrom("events")
      .select("seq")
      .where("sourceId", "=", sourceId)
      .where("outcome", "=", PENDING)
      .orderBy("seq")
      .limit(1)
      .executeTakeFirst();
    return oldest?.seq;
  }),

  /** Which event holds this dedup key or nonce, if any does. */
  keyHolder: read(
    async (session, id: string): Promise<KeyHolder | undefined> => (await session.get("claims", [id])).get(id),
  ),

  sourcesWithPending: read(async (session): Promise<SourceId[]> => {
    const rows = await session.db
      .selectFrom("sequences")
      .select("id")
      // Not `exists`, which PostgreSQL may turn into a join that reads every pending event.
      .where(
        ({ selectFrom }) =>
          selectFrom("events")
            .select("seq")
            .whereRef("sourceId", "=", "sequences.id")
            .where("outcome", "=", PENDING)
            .limit(1),
        "is not",
        null,
      )
      .execute();
    return rows.map(({ id }) => id);
  }),

  workspacesToVerifyAgain: scan(async (session, now: number): Promise<WorkspaceId[]> => {
    const due = session.db.selectFrom("events").where("verifyAgainAt", "<=", now);
    return (await due.select(unindexed("workspaceId").as("id")).distinct().execute()).map(
      ({ id }) => id as WorkspaceId,
    );
  }),

  /**
   * A workspace's failed events whose verifier could not fetch a key, and whose next try has come. Those in a
   * damaged pack are `unreadable`.
   */
  toVerifyAgain: scan(
    async (
      session,
      workspaceId: WorkspaceId,
      now: number,
      limit: number,
      maxBytes: number,
    ): Promise<{ due: EventWithRequest[]; unreadable: EventId[] }> => {
      const rows = await session.db
        .selectFrom("events")
        .selectAll()
        .where("verifyAgainAt", "<=", now)
        .where(unindexed("workspaceId"), "=", workspaceId)
        .orderBy("verifyAgainAt")
        .limit(limit)
        .execute();
      const { rows: due, last } = await withRequests(session, rows, maxBytes, { skipsDamaged: true });
      const readIds = new Set(due.map(({ event }) => event.id));
      const lookedAt = last ? rows.slice(0, rows.indexOf(last) + 1) : [];
      return { due, unreadable: lookedAt.map(({ id }) => id).filter((id) => !readIds.has(id)) };
    },
  ),

  stopVerifyingAgain: write(async (session, ids: EventId[]): Promise<void> => {
    await session.db.updateTable("events").set({ verifyAgainAt: null }).where("id", "in", session.list(ids)).execute();
  }),
};
