import { existsSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { messageOf } from "../runtime/log.ts";
import { Connections } from "./postgres/connections.ts";
import { prepareDatabase } from "./postgres/prepare.ts";
import { PostgresSession } from "./postgres/session.ts";
import type { Transaction } from "./postgres/transaction.ts";
import { describeDatabase } from "./postgres/url.ts";
import { PRIMARY_KEYS, type Table } from "./schema.ts";
import { requireBinding } from "./sqlite/binding.ts";
import { lockDirectory } from "./sqlite/directory-lock.ts";
import { DATABASE_FILE } from "./sqlite/index.ts";
import { markMoved, refuseIfMoved } from "./sqlite/moved.ts";
import { SqliteSession } from "./sqlite/session.ts";
import { upgrade } from "./sqlite/upgrade.ts";

export type Counts = Record<Table, number>;
export type OnProgress = (rowsDone: number, rowsInAll: number) => void;

const TABLES = Object.keys(PRIMARY_KEYS) as Table[];
const ROWS_AT_ONCE = 2000;
const BYTES_AT_ONCE = 4 * 1024 * 1024;

const countSql = (table: Table): string => `select count(*) as count from "${table}"`;

/**
 * Copies a stopped SQLite install into an empty PostgreSQL database, and returns how many rows each table has. It is
 * one transaction, tables and all, so a run that is cut short leaves the database as it was.
 */
export async function moveToPostgres(dataDir: string, url: string, onProgress: OnProgress): Promise<Counts> {
  const path = join(dataDir, DATABASE_FILE);
  if (!existsSync(path)) throw new Error(`There is no ${path}. Pass the install's folder as --data-dir.`);
  refuseIfMoved(dataDir, describeDatabase(url));
  requireBinding();
  const unlock = lockDirectory(dataDir, "Stop it first: what it captured during the copy would be left behind.");
  const source = new Database(path);
  const connections = new Connections(url);
  try {
    // Both sides must have the same tables.
    const session = new SqliteSession(source);
    await upgrade(source, session);
    // Count before the transaction, because a large install can take longer than the server lets a transaction sit
    // idle.
    const countOf = (table: Table): unknown => source.prepare(countSql(table)).pluck().get();
    const counts = Object.fromEntries(TABLES.map((table) => [table, countOf(table)])) as Counts;
    await connections
      .transact("upgrade", async (target) => {
        await copyAll(session, target, counts, onProgress);
        // Mark the old directory before the commit, so that no crash can leave two copies that both serve.
        markMoved(dataDir, describeDatabase(url));
      })
      .catch((error) => {
        throw new Error(`Cannot move to the database at ${describeDatabase(url)}. ${messageOf(error)}`);
      });
    return counts;
  } finally {
    await connections.close();
    source.close();
    unlock();
  }
}

async function copyAll(
  source: SqliteSession,
  target: Transaction,
  counts: Counts,
  onProgress: OnProgress,
): Promise<void> {
  await prepareDatabase(target);
  target.send("set local enable_seqscan = on");
  // Every node creates a workspace when it starts, so this check also refuses a database with a running node.
  for (const table of TABLES.filter((name) => name !== "meta")) {
    if ((await target.query(`select from "${table}" limit 1`)).rowCount === 0) continue;
    throw new Error(
      "It already holds a Hookhold install: an earlier run finished, or a node has started on it. " +
        "Nothing was changed. To copy anew, use an empty database.",
    );
  }
  target.send("delete from meta");

  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const session = new PostgresSession(target);
  let done = 0;
  for (const table of TABLES) {
    for (const rows of batchesOf(source, table)) {
      await session.insert(table, rows);
      // An insert resolves once it is sent. Waiting for an answer keeps only one batch in memory, instead of the whole
      // table.
      await target.query("select");
      done += rows.length;
      onProgress(done, total);
    }
    const copied = (await target.query<{ count: number }>(countSql(table))).rows[0]?.count;
    if (copied !== counts[table]) {
      throw new Error(`The table ${table} has ${counts[table]} rows, and ${copied} arrived. Nothing was changed.`);
    }
    target.send(`analyze "${table}"`);
  }
}

function* batchesOf(source: SqliteSession, table: Table): Generator<object[]> {
  let rows: object[] = [];
  let bytes = 0;
  for (const row of source.rowsOf(table)) {
    rows.push(row);
    for (const value of Object.values(row)) bytes += (value as { length?: number } | null)?.length ?? 8;
    if (rows.length < ROWS_AT_ONCE && bytes < BYTES_AT_ONCE) continue;
    yield rows;
    rows = [];
    bytes = 0;
  }
  if (rows.length > 0) yield rows;
}
