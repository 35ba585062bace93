import { migrate, type OnUpgradeProgress } from "../migrations/index.ts";
import { DELETE_OLD_COUNTERS } from "./commit-counters.ts";
import { PostgresSession } from "./session.ts";
import { SERVER_ID, type Transaction } from "./transaction.ts";

const MIN_MAJOR_VERSION = 15;
/** "hookhold" in ASCII. Advisory locks are scoped to one database. */
const UPGRADE_LOCK = "x'686f6f6b686f6c64'::bigint";

export interface ServerFacts {
  versionNumber: number;
  encoding: string;
}

export function checkServer({ versionNumber, encoding }: ServerFacts): void {
  const major = Math.floor(versionNumber / 10_000);
  if (major < MIN_MAJOR_VERSION) {
    throw new Error(`This is PostgreSQL ${major}, and Hookhold needs ${MIN_MAJOR_VERSION} or later.`);
  }
  if (encoding !== "UTF8") {
    throw new Error(
      `The database's encoding is ${encoding}, and Hookhold needs UTF8. Make one with ` +
        "`createdb --encoding=UTF8 --template=template0 hookhold`.",
    );
  }
}

/**
 * Checks the server, brings the tables up to date, and returns the server's id. Nodes that start together take turns,
 * so one migrates.
 */
export async function prepareDatabase(transaction: Transaction, onProgress?: OnUpgradeProgress): Promise<string> {
  const { rows } = await transaction.query<ServerFacts>(
    `select current_setting('server_version_num')::int as "versionNumber", current_setting('server_encoding') as encoding`,
  );
  checkServer(rows[0] as ServerFacts);
  transaction.send("set local idle_in_transaction_session_timeout = '60s'; set local lock_timeout = 0");
  await transaction.query(`select pg_advisory_xact_lock(${UPGRADE_LOCK})`);
  await migrate(new PostgresSession(transaction), { beforeUpgrade: () => requireNoLiveNode(transaction), onProgress });
  transaction.send(DELETE_OLD_COUNTERS);
  return (await transaction.query(`select ${SERVER_ID} as id`)).rows[0]?.id;
}

/**
 * A node of an older version would keep to its old rules: it would delete undelivered events, and miscount sources'
 * bytes.
 */
async function requireNoLiveNode(transaction: Transaction): Promise<void> {
  if (!(await transaction.query('select from nodes where "expiresAt" > clock_timestamp()')).rowCount) return;
  throw new Error(
    "An older Hookhold is running on it, and this one must migrate it. Stop every node, then start the new ones. " +
      "A node that was killed counts until its lease runs out. Nothing was changed.",
  );
}

export async function usesFsync(transaction: Transaction): Promise<boolean> {
  return (await transaction.query<{ fsync: string }>("show fsync")).rows[0]?.fsync === "on";
}
