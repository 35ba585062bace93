import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { Schema } from "../schema.ts";
import type { Session } from "../session.ts";

export interface Page {
  order: "asc" | "desc";
  /** The last id of the page before. */
  cursor?: string | null;
  /** Leaves out ids after this one, so that a job ends even while new rows keep arriving. */
  endId?: string;
  limit: number;
}

export type IdQuery = SelectQueryBuilder<Schema, "events" | "deliveries", { id: string }>;

/**
 * Keyset pagination over several queries, each of which walks an index in id order. The indexes start with a status or
 * an outcome. Merging their ranges here saves every write the cost of one more index without that column.
 */
export async function mergePages<T extends "events" | "deliveries">(
  session: Session,
  table: T,
  branches: IdQuery[],
  { order, cursor, endId, limit }: Page,
): Promise<Schema[T][]> {
  const ids: string[] = [];
  for (const branch of upTo(branches, endId)) {
    const rest = cursor ? branch.where("id", order === "asc" ? ">" : "<", cursor as never) : branch;
    for (const { id } of await rest.orderBy("id", order).limit(limit).execute()) ids.push(id);
  }
  ids.sort();
  const pageIds = (order === "asc" ? ids : ids.reverse()).slice(0, limit);
  const rows = (await session.get(table, pageIds)) as Map<string, Schema[T]>;
  return pageIds.flatMap((id) => rows.get(id) ?? []);
}

export async function countAll(branches: IdQuery[], endId: string): Promise<number> {
  let total = 0;
  for (const branch of upTo(branches, endId)) {
    const counted = branch.clearSelect().select(({ fn }) => fn.countAll<number>().as("count"));
    total += (await counted.executeTakeFirstOrThrow()).count;
  }
  return total;
}

function upTo(branches: IdQuery[], endId: string | undefined): IdQuery[] {
  return endId !== undefined ? branches.map((branch) => branch.where("id", "<=", endId as never)) : branches;
}

/**
 * Keeps the planner from using an index on the column, so that it takes a narrower one. SQLite has no statistics here.
 */
export function unindexed(column: string): RawBuilder<string> {
  return sql<string>`coalesce(${sql.ref(column)}, ${sql.ref(column)})`;
}
