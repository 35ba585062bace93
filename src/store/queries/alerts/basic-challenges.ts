import { type RawBuilder, sql } from "kysely";
import type { UnansweredChallenge } from "../../../model/alert.ts";
import { notesOf, type StoredEvent } from "../../../model/event.ts";
import type { SourceId } from "../../../model/ids.ts";
import { SECOND_MS } from "../../../runtime/time.ts";
import { read } from "../../query.ts";
import type { Session } from "../../session.ts";
import { NOT_PENDING } from "../events/events.ts";
import { receivedWithin } from "../id-time.ts";

type Challenged = Pick<StoredEvent, "id" | "sourceId" | "receivedAt" | "sizeBytes">;

/** Only a source's latest challenges are looked at, so the cost does not grow with its events. */
const CHALLENGES_SAMPLED = 20;
const RESENT_WITHIN_MS = 30 * SECOND_MS;
/** The second request may reach a node whose clock is behind. */
const CLOCK_SKEW_MS = 2 * SECOND_MS;

export const basicChallengeQueries = {
  /** For each of these sources that has any, its latest unanswered challenges from before `until`, newest first. */
  unansweredChallenges: read(
    async (session, ids: SourceId[], until: number): Promise<Map<SourceId, UnansweredChallenge[]>> => {
      session.keepToIndexOrder();
      const withHandshakes = await session.db
        .selectFrom("sequences")
        .select("id")
        .where("id", "in", session.list(ids))
        .where(hasEvent(sql`"sourceId" = sequences.id and outcome = 'handshake'`))
        .execute();
      const found = new Map<SourceId, UnansweredChallenge[]>();
      for (const { id } of withHandshakes) {
        const unanswered = await unansweredOf(session, id, until);
        if (unanswered.length > 0) found.set(id, unanswered);
      }
      return found;
    },
  ),
};

async function unansweredOf(session: Session, sourceId: SourceId, until: number): Promise<UnansweredChallenge[]> {
  const handshakes = await session.db
    .selectFrom("events")
    .select(["id", "sourceId", "receivedAt", "sizeBytes", "notes"])
    .where("sourceId", "=", sourceId)
    .where("outcome", "=", "handshake")
    .where(NOT_PENDING)
    .where(receivedWithin(session, { until }))
    .orderBy("id", "desc")
    .limit(CHALLENGES_SAMPLED)
    .execute();
  const challenged = handshakes.filter((event) => notesOf(event).challenge === "basic");
  if (challenged.length === 0) return [];
  const selects = challenged.map(
    (event, at) => sql`select ${sql.lit(at)} as at,
      case when ${hasEvent(sql`"sourceId" = ${sourceId} and outcome = 'accepted' and id > ${event.id}`)} then 1 else 0 end as followed
      where not ${wasResent(session, event)}`,
  );
  const { rows } = await sql<{ at: number; followed: number }>`${sql.join(selects, sql` union all `)}`.execute(
    session.db,
  );
  return challenged.flatMap(({ receivedAt }, at) =>
    rows.filter((row) => row.at === at).map(({ followed }) => ({ receivedAt, isFollowed: followed === 1 })),
  );
}

/** A repeated request has the same size, unless the first had no body. A repeat with a wrong password counts too. */
function wasResent(session: Session, { sourceId, receivedAt, sizeBytes }: Challenged): RawBuilder<boolean> {
  return hasEvent(sql`"sourceId" = ${sourceId} and outcome in ('accepted', 'duplicate', 'blocked')
    and ${receivedWithin(session, { since: receivedAt - CLOCK_SKEW_MS, until: receivedAt + RESENT_WITHIN_MS })}
    ${sizeBytes > 0 ? sql`and "sizeBytes" = ${sizeBytes}` : sql``}`);
}

/** The condition of the index "eventsBySource" is spelled out, so that both databases use that index. */
function hasEvent(condition: RawBuilder<unknown>): RawBuilder<boolean> {
  return sql`exists (select 1 from events where ${NOT_PENDING} and ${condition})`;
}
