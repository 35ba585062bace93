// One connection to SQLite, in a thread of its own, so that neither a slow fsync nor a slow search stalls the event loop.

import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import Database from "better-sqlite3";
import type { OnUpgradeProgress } from "../migrations/index.ts";
import type { Call } from "../query.ts";
import { runCalls } from "../store.ts";
import type { WorkerReply, WorkerRequest } from "../worker-thread.ts";
import { LogTruncator } from "./log-truncator.ts";
import { SqliteSession } from "./session.ts";
import { upgrade } from "./upgrade.ts";

export interface WorkerSettings {
  path: string;
  writer: boolean;
  /** Shared with the main thread. See `DiskSpace`. */
  reusableBytes: BigInt64Array;
}
export type WorkerInput = Call[] | "checkpoint";

/** Faults of the disk or the file, as opposed to faults of one row. */
const UNAVAILABLE = /^SQLITE_(FULL|IOERR|BUSY|LOCKED|CANTOPEN|NOMEM|READONLY|PROTOCOL)/;

const { path, writer, reusableBytes } = workerData as WorkerSettings;
const port = parentPort as MessagePort;

let database: Database.Database | undefined;
let session: SqliteSession | undefined;
let truncator: LogTruncator | undefined;
let lastWork: Promise<unknown> = Promise.resolve();

/** SQLite is synchronous, but queries use `await`, so two of them could otherwise interleave in one transaction. */
function runSerially<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const result = lastWork.then(work);
  lastWork = result.catch(() => {});
  return result;
}

async function open(onProgress: OnUpgradeProgress): Promise<SqliteSession> {
  database?.close();
  database = new Database(path, { fileMustExist: !writer });
  const opened = new SqliteSession(database);
  database.pragma("synchronous = full");
  // On macOS a plain fsync stops at the drive's cache.
  database.pragma("fullfsync = on");
  // A small page cache: the system caches the file too, and a commit that splits a page walks the whole cache.
  database.pragma(`cache_size = -${writer ? 8192 : 1024}`);
  if (!writer) {
    // Not `readonly`, which would rule out a checkpoint.
    database.pragma("query_only = on");
    opened.loadIdCodec();
    return opened;
  }
  // Incremental vacuum lets retention shrink the file. The setting takes effect only before the first table exists.
  database.pragma("auto_vacuum = incremental");
  database.pragma("journal_mode = wal");
  // Always on, not only during an erasure: any earlier page split or merge would have left a copy of the row behind.
  database.pragma("secure_delete = on");
  // Another thread does most of the checkpointing. Under load, only the writer can reach the log's end and restart it.
  database.pragma("wal_autocheckpoint = 12000");
  database.pragma(`journal_size_limit = ${64 * 1024 * 1024}`);
  await upgrade(database, opened, onProgress);
  truncator = new LogTruncator(database, runSerially);
  // The last run may have stopped while an erasure was waiting for the log to be truncated.
  void truncator.truncate();
  return opened;
}

function noteReusableBytes(current: SqliteSession): void {
  try {
    Atomics.store(reusableBytes, 0, BigInt(current.reusableBytes()));
  } catch {
    // Keep the last value. A failure here must not keep the caller from learning that its transaction committed.
  }
}

async function serve(request: WorkerRequest<WorkerInput>): Promise<void> {
  if (request === "close") {
    database?.close();
    return port.close();
  }
  const { id, input } = request;
  let reply: WorkerReply;
  try {
    session ??= await open((progress) => port.postMessage({ id, progress } satisfies WorkerReply));
    const current = session;
    if (input === "checkpoint") database?.pragma("wal_checkpoint(passive)");
    const calls = input === "checkpoint" ? [] : input;
    reply = {
      id,
      results: await current.transaction(writer ? "immediate" : "deferred", () => runCalls(current, calls)),
    };
  } catch (error) {
    const { name, message, code = "" } = error as NodeJS.ErrnoException;
    reply = UNAVAILABLE.test(code)
      ? { id, name: "StoreUnavailableError", message: `SQLite: ${message}` }
      : { id, name, message };
  }
  if (writer && session) noteReusableBytes(session);
  // Transferring avoids a copy of each body in the reply, and frees at once the bodies that are not in it.
  const largeBodies = session?.takeLargeBodies();
  const answer = (): void => port.postMessage(reply, largeBodies);
  const scrub = session?.takeScrubRequest();
  if (scrub === "soon") truncator?.truncateSoon();
  if (scrub === "now") void truncator?.truncate().then(answer);
  else answer();
}

port.on("message", async (request: WorkerRequest<WorkerInput>) => {
  // A failure to reply is left unhandled on purpose. It ends the thread, which rejects every call that is waiting.
  await runSerially(() => serve(request));
});
