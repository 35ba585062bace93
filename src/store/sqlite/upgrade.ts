import { dirname } from "node:path";
import type { Database } from "better-sqlite3";
import { migrate, type OnUpgradeProgress } from "../migrations/index.ts";
import { DiskSpace } from "./disk-space.ts";
import type { SqliteSession } from "./session.ts";

const MIB = 1024 * 1024;
const BASE_BYTES = 4 * MIB;
/** Dropping an index overwrites its pages, and each of those goes through the write-ahead log. */
const BYTES_PER_EVENT = 80;
/** The upgrade rewrites the rows of these events and deliveries, and each may be on a page of its own. */
const REWRITTEN_ROWS = `select (select count(*) from events where outcome in ('pending', 'blocked', 'handshake'))
  + (select coalesce(sum(queued + retrying), 0) from "destinationStates")`;
const BYTES_PER_REWRITTEN_ROW = 1024;

/** Brings the store up to date in one transaction, so a run that is cut short leaves it as it was. */
export async function upgrade(
  database: Database,
  session: SqliteSession,
  onProgress?: OnUpgradeProgress,
): Promise<void> {
  await session.transaction("immediate", () =>
    migrate(session, { beforeUpgrade: () => requireRoom(database), onProgress }),
  );
  session.loadIdCodec();
}

async function requireRoom(database: Database): Promise<void> {
  const count = (text: string): number => database.prepare<[], number>(text).pluck().get() ?? 0;
  const eventCount = count("select (select max(rowid) from events) - (select min(rowid) from events)");
  const neededBytes = BASE_BYTES + eventCount * BYTES_PER_EVENT + count(REWRITTEN_ROWS) * BYTES_PER_REWRITTEN_ROW;
  const { freeBytes } = new DiskSpace(dirname(database.name)).usage();
  if (freeBytes >= neededBytes) return;
  throw new Error(
    `Upgrading the store needs about ${Math.ceil(neededBytes / MIB)} MiB of free disk space, and there are ` +
      `${Math.floor(freeBytes / MIB)}. Make room, and start again. Nothing was changed.`,
  );
}
