// The times in which a destination was disabled or archived, and the events that it missed in them.
import { sql } from "kysely";
import type { GapChange } from "../../../model/gap.ts";
import type { DestinationId, EventId, RouteId, SourceId } from "../../../model/ids.ts";
import { MINUTE_MS } from "../../../runtime/time.ts";
import { scan, write } from "../../query.ts";
import type { Gap } from "../../schema.ts";
import type { Session } from "../../session.ts";
import { NOT_PENDING } from "../events/events.ts";
import { receivedWithin, type TimeRange } from "../id-time.ts";

/** An event that was received just before a gap may have been routed in it. */
const ADMIT_SLACK_MS = MINUTE_MS;

export interface MissedRequest {
  destinationId: DestinationId;
  routes: { id: RouteId; sourceId: SourceId }[];
  /** Set while the destination is disabled or archived: the start of that gap, in case none is stored. */
  assumedSince: number | undefined;
  /** Counting stops at this many events. */
  limit: number;
}

export interface Missed {
  count: number;
  /** No missed event was received before this. */
  since: number;
  /** The routes whose events are among them. */
  routeIds: RouteId[];
}

export async function saveGaps(session: Session, changes: GapChange[]): Promise<void> {
  const closing = changes.filter(({ until }) => until !== null).map(({ destinationId }) => destinationId);
  const open = session.db.selectFrom("gaps").selectAll().where("until", "is", null);
  const found = closing.length > 0 ? await open.where("destinationId", "in", session.list(closing)).execute() : [];
  const starts = new Map(found.map(({ destinationId, since }) => [destinationId, since]));
  await session.upsert(
    "gaps",
    changes.map((change) => ({ ...change, since: starts.get(change.destinationId) ?? change.since })),
  );
}

export const gapQueries = {
  /** Counts the accepted events of the gaps that have no delivery, and that the route's filter did not refuse then. */
  missed: scan(async (session, request: MissedRequest): Promise<Missed | undefined> => {
    const { destinationId, routes, assumedSince, limit } = request;
    const gaps: Gap[] = await session.db
      .selectFrom("gaps")
      .selectAll()
      .where("destinationId", "=", destinationId)
      .execute();
    if (assumedSince !== undefined && gaps.every(({ until }) => until !== null))
      gaps.push({ destinationId, since: assumedSince, until: null });

    let missed: Missed | undefined;
    for (const range of rangesOf(gaps)) {
      for (const route of routes) {
        if (missed && missed.count >= limit) return missed;
        const count = await countMissed(session, destinationId, route, range, limit - (missed?.count ?? 0));
        if (count === 0) continue;
        missed ??= { count: 0, since: range.since, routeIds: [] };
        missed.count += count;
        missed.routeIds.push(route.id);
      }
    }
    return missed;
  }),

  /** Records an ended gap. One that starts at the same time is widened, unless it is still open. */
  add: write(async ({ db }, destinationIds: DestinationId[], since: number, until: number): Promise<void> => {
    await db
      .insertInto("gaps")
      .values(destinationIds.map((destinationId) => ({ destinationId, since, until })))
      .onConflict((conflict) =>
        conflict.columns(["destinationId", "since"]).doUpdateSet({ until }).where("gaps.until", "<", until),
      )
      .execute();
  }),

  /** Deletes the ended gaps that a backfill of this range has covered. */
  forget: write(
    async ({ db }, destinationId: DestinationId, since: number | undefined, until: number): Promise<void> => {
      const ended = db.deleteFrom("gaps").where("destinationId", "=", destinationId).where("until", "<=", until);
      await (since ? ended.where("since", ">=", since + ADMIT_SLACK_MS) : ended).execute();
    },
  ),
};

/** The times of receipt that the gaps can have affected, in order and without overlap. */
function rangesOf(gaps: Gap[]): { since: number; until: number | undefined }[] {
  const ranges: { since: number; until: number }[] = [];
  for (const gap of gaps.toSorted((a, b) => a.since - b.since)) {
    const since = Math.max(gap.since - ADMIT_SLACK_MS, 0);
    const until = (gap.until ?? Number.POSITIVE_INFINITY) + 1;
    const last = ranges.at(-1);
    if (last && since <= last.until) last.until = Math.max(last.until, until);
    else ranges.push({ since, until });
  }
  return ranges.map(({ since, until }) => ({ since, until: Number.isFinite(until) ? until : undefined }));
}

async function countMissed(
  session: Session,
  destinationId: DestinationId,
  route: MissedRequest["routes"][number],
  range: TimeRange,
  limit: number,
): Promise<number> {
  const { db } = session;
  const filteredNote = `%"destinationId":"${destinationId}","outcome":"filtered"%`;
  const events = await db
    .selectFrom("events")
    .select("id")
    .where("sourceId", "=", route.sourceId)
    .where("outcome", "=", "accepted")
    .where(NOT_PENDING)
    .where(receivedWithin(session, range))
    // Ids sort by age, so this leaves out the events from before the route existed.
    .where("id", ">", route.id as string as EventId)
    .where("erasedAt", "is", null)
    .where(sql<boolean>`coalesce(notes, '') not like ${filteredNote}`)
    .where(
      sql<boolean>`not exists (select 1 from deliveries where "eventId" = events.id and "destinationId" = ${destinationId})`,
    )
    .limit(limit)
    .execute();
  return events.length;
}
