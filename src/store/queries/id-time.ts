// Time ranges as conditions on ids. model/ids.ts describes the two layouts that these expressions read.

import { type RawBuilder, sql } from "kysely";
import { idFloor } from "../../model/ids.ts";
import type { Session } from "../session.ts";
import { unindexed } from "./paging.ts";

/** From `since`, and before `until`. */
export interface TimeRange {
  since?: number;
  until?: number;
}

type OfDatabase = Pick<Session, "dialect">;

/** The wall time in an id, as 12 hex digits. On SQLite an id is a blob, or text if format 1 stored it. */
function wallTimeIn({ dialect }: OfDatabase, column: string): RawBuilder<string> {
  const id = sql.ref(column);
  const inText = sql`substr(${id}, 1, 8) || substr(${id}, 10, 4)`;
  if (dialect === "postgres")
    return sql`(case when substr(${id}, 15, 1) = '8' then '0' || substr(${id}, 26) else ${inText} end)`;
  return sql`(case when typeof(${id}) = 'text' then ${inText}
    when substr(hex(${id}), 13, 1) = '8' then '0' || lower(substr(hex(${id}), 22))
    else lower(substr(hex(${id}), 1, 12)) end)`;
}

function hexOf(timeMs: number): string {
  return idFloor(timeMs).slice(0, 13).replace("-", "");
}

/** True of the rows whose id in `column` was made in the range. It narrows no index scan. */
export function madeWithin(session: OfDatabase, column: string, { since, until }: TimeRange): RawBuilder<boolean> {
  const conditions = [sql`1 = 1`];
  if (since !== undefined) conditions.push(sql`${wallTimeIn(session, column)} >= ${hexOf(since)}`);
  if (until !== undefined) conditions.push(sql`${wallTimeIn(session, column)} < ${hexOf(until)}`);
  return sql`${sql.join(conditions, sql` and `)}`;
}

/** True of the events received in the range. It also bounds their ids, so an index scan covers little else. */
export function receivedWithin(session: OfDatabase, { since, until }: TimeRange): RawBuilder<boolean> {
  const conditions: RawBuilder<unknown>[] = [madeWithin(session, "id", { since, until })];
  if (since !== undefined) conditions.push(sql`id >= ${idFloor(since)}`);
  if (until !== undefined) {
    // Events received while the clock was behind sort later than their time. The index "eventsBehindTheClock" holds
    // only those.
    const trailingTime = hexOf(Math.min(until, 2 ** 44 - 1)).slice(1);
    const isEarlier =
      session.dialect === "postgres"
        ? sql`substr(id, 15, 1) = '8' and substr(id, 26) < ${trailingTime}`
        : sql`substr(hex(id), 13, 1) = '8' and substr(hex(id), 22) < ${trailingTime.toUpperCase()}`;
    const [floor, latest] = [idFloor(until), sql`max(${unindexed("id")})`];
    conditions.push(
      sql`id <= (select case when ${latest} > ${floor} then ${latest} else ${floor} end from events where ${isEarlier})`,
    );
  }
  return sql`${sql.join(conditions, sql` and `)}`;
}

/**
 * The tables whose ids must keep their order. Every change of settings has an audit entry, so `audit` covers settings.
 */
const LISTED_BY_ID = ["events", "deliveries", "jobs", "alerts", "notifications", "audit"];

export const NEWEST_ID = `select max(id) as id from (${LISTED_BY_ID.map((table) => `select max(id) as id from ${table}`).join(" union all ")}) as newest`;

/** The stored id that sorts last, or "" in an empty store. */
export async function readNewestId(db: Session["db"]): Promise<string> {
  return (await sql.raw<{ id: string | null }>(NEWEST_ID).execute(db)).rows[0]?.id ?? "";
}
