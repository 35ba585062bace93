import { type RawBuilder, sql } from "kysely";
import type { EventFilter, Outcome, StoredEvent, StoredRequest } from "../../../model/event.ts";
import type { EventId } from "../../../model/ids.ts";
import type { VerificationState } from "../../../requests/verdict.ts";
import { read, scan } from "../../query.ts";
import type { Session } from "../../session.ts";
import { receivedWithin } from "../id-time.ts";
import { type ReadOptions, readRequests } from "../packs/read.ts";
import { countAll, type IdQuery, mergePages, type Page, unindexed } from "../paging.ts";

/** The condition of the partial index "eventsBySource". SQLite uses the index only if a query repeats it exactly. */
export const NOT_PENDING = sql<boolean>`outcome <> 'pending'`;

/** SQLite's driver stores any text that has the form of one of our ids as a blob, and an event's type could have it. */
const TYPE_AS_TEXT = sql.raw(`iif(typeof("eventType") = 'blob', lower(format('%.8s-%.4s-%.4s-%.4s-%s',
  ${[1, 9, 13, 17, 21].map((at) => `substr(hex("eventType"), ${at})`)})), "eventType")`);

const PENDING_SAMPLED = 1000;

export const eventQueries = {
  get: read((session, ids: EventId[]): Promise<Map<string, StoredEvent>> => session.get("events", ids)),

  /** The caller bounds the memory, from the events' `sizeBytes`. */
  requests: read(
    async (session, ids: EventId[], options?: ReadOptions): Promise<Map<string, StoredRequest>> =>
      (await readRequests(session, ids, options)).requests,
  ),

  list: scan(listEvents),

  count: scan(
    (session, filter: EventFilter, endId: string): Promise<number> => countAll(branches(session, filter), endId),
  ),
};

export async function listEvents(session: Session, filter: EventFilter, page: Page): Promise<StoredEvent[]> {
  return mergePages(
    session,
    "events",
    branches(session, filter, await fillsPageFromPending(session, filter, page)),
    page,
  );
}

/** Whether the filter's sources can fill the page from among the workspace's next few pending events. */
async function fillsPageFromPending(
  session: Session,
  filter: EventFilter,
  { order, cursor, limit }: Page,
): Promise<boolean> {
  const { workspaceId, sourceIds, outcomes, since, until } = filter;
  if (!sourceIds || !outcomes.includes("pending")) return false;
  let next = session.db
    .selectFrom("events")
    .select("sourceId")
    .where("workspaceId", "=", workspaceId)
    .where("outcome", "=", "pending");
  if (since !== undefined || until !== undefined) next = next.where(receivedWithin(session, { since, until }));
  if (cursor) next = next.where("id", order === "asc" ? ">" : "<", cursor as EventId);
  const rows = await next.orderBy("id", order).limit(PENDING_SAMPLED).execute();
  const wanted = new Set(sourceIds);
  return rows.filter(({ sourceId }) => wanted.has(sourceId)).length >= limit;
}

/** Picks the narrowest index that the filter allows, and returns one query for each of its ranges. */
function branches(session: Session, filter: EventFilter, usesWorkspaceIndex = false): IdQuery[] {
  const { workspaceId, sourceIds, verificationState: state, eventType, duplicateOf, since, until } = filter;
  let all = session.db.selectFrom("events").select("id");
  if (filter.id) all = all.where("id", "=", filter.id);
  if (since !== undefined || until !== undefined) all = all.where(receivedWithin(session, { since, until }));
  if (state) all = all.where("verificationState", "=", sql.lit(state));
  const isExactType = eventType !== undefined && !eventType.includes("*");
  if (eventType !== undefined) {
    all = isExactType ? all.where("eventType", "=", eventType) : all.where(typeMatches(session, eventType));
  }
  if (duplicateOf) all = all.where("duplicateOf", "=", duplicateOf);

  const outcomes = filter.outcomes.filter((outcome) => canHave(outcome, state));
  const rareState = state === "authenticated" || state === "unattempted";
  if (duplicateOf || (outcomes.includes("accepted") && (isExactType || rareState))) {
    all = all.where(duplicateOf ? unindexed("workspaceId") : "workspaceId", "=", workspaceId);
    if (sourceIds) all = all.where(unindexed("sourceId"), "in", session.list(sourceIds));
    return [all.where(unindexed("outcome"), "in", session.list(outcomes)) as IdQuery];
  }
  return outcomes.flatMap((outcome) => {
    const some = all.where("outcome", "=", outcome);
    const ofWorkspace = some.where("workspaceId", "=", workspaceId);
    if (!sourceIds) return ofWorkspace as IdQuery;
    if (outcome === "pending") {
      // "eventsBySource" leaves out pending events, and "eventsPending" is not in id order. So the sources' pending
      // events are sorted, unless they are so many that the workspace's index fills a page at once. Neither way reads
      // through another source's backlog.
      if (usesWorkspaceIndex) return ofWorkspace.where(unindexed("sourceId"), "in", session.list(sourceIds)) as IdQuery;
      const own = session.db
        .selectFrom("events")
        .select("id")
        .where("sourceId", "in", session.list(sourceIds))
        .where("outcome", "=", sql.lit(outcome));
      return all.where("id", "in", own).where(unindexed("workspaceId"), "=", workspaceId) as IdQuery;
    }
    const decided = some.where(NOT_PENDING).where(unindexed("workspaceId"), "=", workspaceId);
    return sourceIds.map((id) => decided.where("sourceId", "=", id) as IdQuery);
  });
}

/** Matches as a route's filter does: `*` is the only wildcard, and case counts. SQLite's LIKE would ignore case. */
function typeMatches({ dialect }: Session, pattern: string): RawBuilder<boolean> {
  // Both expressions keep the planner off the index by type, whose ranges are not in id order.
  if (dialect === "sqlite") return sql`${TYPE_AS_TEXT} glob ${pattern.replace(/[?[]/g, "[$&]")}`;
  return sql`("eventType" || '') like ${pattern.replace(/[\\%_]/g, "\\$&").replace(/\*+/g, "%")}`;
}

function canHave(outcome: Outcome, state: VerificationState | undefined): boolean {
  if (state === "failed") return outcome === "blocked";
  // An event erased before its verdict stays unchecked, and is blocked.
  if (state === "pending") return outcome === "pending" || outcome === "blocked";
  return state === undefined || outcome !== "pending";
}
