import { writeSync } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { coalesce } from "../../runtime/coalesce.ts";

const MIN_COMMITS_APART = 32;
/** Small commits rewrite the same few pages, and each checkpoint's syncs compete with theirs for the disk. */
const MIN_MS_APART = 80;
const LOST_WRITES = new Set(["EIO", "ENOSPC", "EDQUOT"]);

/**
 * Copies the log into the database file in the background, since on the writer that would hold up every
 * acknowledgement. Where a copy fails, the writer's own checkpoint makes it.
 */
export class Checkpoints {
  readonly #run: () => Promise<void>;
  #commits = 0;
  #lastAt = 0;

  constructor(file: FileHandle, copyLog: () => Promise<unknown>) {
    this.#run = coalesce(async () => {
      await copyLog();
      // SQLite syncs the file only in a checkpoint that reaches the log's end. That is the writer's, and senders wait
      // for it. Linux tells SQLite too if this fails, where another system might tell only the first to ask.
      if (process.platform === "linux") await file.datasync().catch(dieIfWritesWereLost);
    });
  }

  countCommit(): void {
    if (++this.#commits < MIN_COMMITS_APART || performance.now() - this.#lastAt < MIN_MS_APART) return;
    this.#commits = 0;
    this.#lastAt = performance.now();
    this.#run().catch(() => {});
  }
}

/**
 * SQLite counts the pages as copied, and would go on to overwrite the log, their only good copy. An orderly exit
 * would delete it. After a crash, the next start copies the whole log again.
 */
function dieIfWritesWereLost({ code = "" }: NodeJS.ErrnoException): void {
  if (!LOST_WRITES.has(code)) return;
  try {
    writeSync(2, `The disk failed to store the database file (${code}). Check the disk, then start Hookhold again.\n`);
  } finally {
    process.kill(process.pid, "SIGKILL");
    // A container's first process cannot kill itself.
    process.abort();
  }
}
