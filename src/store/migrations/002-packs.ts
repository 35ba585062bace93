import { sql } from "kysely";
import type { Session } from "../session.ts";
import { tableBuilder } from "./table-builder.ts";

const POSTGRES_ONLY = [
  // Both columns are already dense, so PostgreSQL should not try to compress them.
  "alter table packs alter column filter set storage external, alter column content set storage external",
  // Rows now pass through these two tables within seconds, so vacuum must not wait for a share of a large table.
  ...["requests", '"removedRequests"'].map(
    (table) => `alter table ${table} set (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000,
      vacuum_index_cleanup = on, autovacuum_vacuum_cost_limit = 1000)`,
  ),
  "alter table packs set (autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_scale_factor = 0.02)",
];

/** The requests of format 1 are left as they are. They count as loose, so the packer takes them after the start. */
export async function addPacks(session: Session): Promise<void> {
  const table = tableBuilder(session);
  // The order of `filter` and `content` matters: see `MIN_FILTER_BYTES` in pack-format.ts.
  await table("packs", {
    id: "key",
    workspaceId: "key",
    firstId: "key",
    lastId: "key",
    count: "int",
    rawBytes: "int",
    filter: "bytes",
    content: "bytes",
  });
  await table("removedRequests", { id: "key", workspaceId: "key", erased: "int" }, { compact: true });
  await session.insert("meta", [{ id: "packing", value: "" }]);
  const statements = ['create index "packsInOrder" on packs ("workspaceId", "lastId", id)'];
  if (session.dialect === "postgres") statements.push(...POSTGRES_ONLY);
  for (const statement of statements) await sql.raw(statement).execute(session.db);
}
