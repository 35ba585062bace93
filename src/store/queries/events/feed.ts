import type { FeedPage, FeedState } from "../../../model/feed.ts";
import type { SourceId } from "../../../model/ids.ts";
import { batch, read, scan, write } from "../../query.ts";
import type { Watermark } from "../../schema.ts";
import type { Session } from "../../session.ts";
import { receivedWithin } from "../id-time.ts";
import { NOT_PENDING } from "./events.ts";
import { raiseWatermark } from "./watermarks.ts";

/**
 * The id of the `meta` row that a restore changes. Positions given out since the backup will be used again, so older
 * cursors must be refused.
 */
export const FEED_EPOCH = "feedEpoch";

async function stateOf(session: Session, sourceId: SourceId): Promise<FeedState> {
  const source = (await session.get("sourceStates", [sourceId])).get(sourceId);
  const epoch = (await session.get("meta", [FEED_EPOCH])).get(FEED_EPOCH)?.value ?? "0";
  return { epoch, head: source?.feedPosition ?? 0, floor: source?.feedFloor ?? 0 };
}

export const feedQueries = {
  state: read(stateOf),

  /**
   * The head is read first. So a position up to the head that has no event was deleted, and is not a commit that is
   * still to come.
   */
  page: read(async (session, sourceId: SourceId, after: number, limit: number): Promise<FeedPage> => {
    const state = await stateOf(session, sourceId);
    const previous = await session.db
      .selectFrom("events")
      .select("id")
      .where("sourceId", "=", sourceId)
      .where("feedPosition", "=", after)
      .executeTakeFirst();
    const previousId = previous?.id;
    if (after >= state.head || limit === 0) return { ...state, previousId, events: [] };
    const events = await session.db
      .selectFrom("events")
      .selectAll()
      .where("sourceId", "=", sourceId)
      .where("feedPosition", ">", after)
      .where("feedPosition", "<=", state.head)
      .orderBy("feedPosition")
      .limit(limit)
      .execute();
    return { ...state, previousId, events: events as FeedPage["events"] };
  }),

  /** The position of the earliest event in the feed that was received at or after the time. */
  firstSince: scan(async (session, sourceId: SourceId, since: number): Promise<number | undefined> => {
    const first = await session.db
      .selectFrom("events")
      .select("feedPosition")
      .where("sourceId", "=", sourceId)
      .where("outcome", "=", "accepted")
      .where(NOT_PENDING)
      .where(receivedWithin(session, { since }))
      // Adding 0 stops the planner from scanning the whole feed through the index on `feedPosition`.
      .orderBy((column) => column("feedPosition", "+", 0))
      .limit(1)
      .executeTakeFirst();
    return first?.feedPosition ?? undefined;
  }),

  /** Raises watermarks. Consumers acknowledge as often as events arrive, so these writes use group commit. */
  acknowledge: batch(
    async (session, items: Watermark[][]): Promise<undefined[]> => {
      const keyOf = ({ ownerId, name }: Watermark): string => `${ownerId} ${name}`;
      const highest = new Map(
        items
          .flat()
          .sort((a, b) => a.value - b.value)
          .map((watermark) => [keyOf(watermark), watermark]),
      );
      // In key order, so that two nodes cannot deadlock.
      for (const key of [...highest.keys()].sort()) await raiseWatermark(session, highest.get(key) as Watermark);
      return items.map(() => undefined);
    },
    () => 1024,
  ),

  /** Sets watermarks to these values, even lower ones. */
  move: write(async ({ db }, watermarks: Watermark[]): Promise<void> => {
    for (const watermark of watermarks) {
      await db
        .insertInto("marks")
        .values(watermark)
        .onConflict((conflict) => conflict.columns(["ownerId", "name"]).doUpdateSet({ value: watermark.value }))
        .execute();
    }
  }),

  forget: write(async ({ db }, ownerId: string): Promise<void> => {
    await db.deleteFrom("marks").where("ownerId", "=", ownerId).execute();
  }),
};
