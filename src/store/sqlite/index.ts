import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../runtime/log.ts";
import type { OnUpgradeProgress } from "../migrations/index.ts";
import { createStore, type Store } from "../store.ts";
import { WorkerThread } from "../worker-thread.ts";
import { requireBinding } from "./binding.ts";
import { Checkpoints } from "./checkpoints.ts";
import { lockDirectory } from "./directory-lock.ts";
import { DiskSpace } from "./disk-space.ts";
import { refuseIfMoved } from "./moved.ts";
import type { WorkerInput, WorkerSettings } from "./worker.ts";

export const DATABASE_FILE = "hookhold.db";

interface OpenOptions {
  /** The end of the error message when another process holds the directory. */
  adviceIfInUse?: string;
  onProgress?: OnUpgradeProgress;
}

export async function openSqliteStore(
  dataDir: string,
  { adviceIfInUse, onProgress }: OpenOptions = {},
): Promise<Store> {
  requireBinding();
  refuseIfMoved(dataDir);
  const path = join(dataDir, DATABASE_FILE);
  const unlock = takeDirectory(dataDir, path, adviceIfInUse);

  const file = await open(path, "r+").catch((error) => {
    unlock();
    throw error;
  });
  const disk = new DiskSpace(dataDir);
  const thread = (writer: boolean): WorkerThread<WorkerInput> =>
    newThread({ path, writer, reusableBytes: disk.reusableBytes });
  const threads = { write: thread(true), read: thread(false), scan: thread(false) };
  const checkpoints = new Checkpoints(file, () => threads.scan.run("checkpoint"));
  const store = createStore({
    singleWriter: true,
    // Many quick reads may be queued on their thread, so that it need not wait for the main thread between them.
    callsPerWorkspace: { read: 16, scan: 1, write: 2 },
    run(kind, calls) {
      if (kind === "write") checkpoints.countCommit();
      return threads[kind].run(calls);
    },
    diskUsage: () => disk.usage(),
    hasRoomFor: (bytes) => disk.hasRoomFor(bytes),
    async close() {
      // The writer goes last, because the last connection folds the log into the database.
      await Promise.all([threads.read.close(), threads.scan.close()]);
      await threads.write.close();
      // Only now, because closing any descriptor of a file drops all of this process's POSIX locks on it.
      await file.close();
      unlock();
    },
  });

  try {
    // The writer migrates as it opens.
    threads.write.onProgress = onProgress;
    await threads.write.run([]);
  } catch (error) {
    await store.close();
    throw new Error(`${path}: ${messageOf(error)}`);
  }
  return store;
}

function newThread(workerData: WorkerSettings): WorkerThread<WorkerInput> {
  return new WorkerThread("#sqlite-worker", {
    workerData,
    // Rows are short-lived, so a small young generation is enough. By default each thread would keep 48 MB.
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });
}

function takeDirectory(dataDir: string, path: string, adviceIfInUse?: string): () => void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // Create the file here, because SQLite would make it readable by everyone. The log takes the file's mode. An
    // existing file is not opened: it may be in use, and closing it would drop this process's POSIX locks on it.
    if (existsSync(path)) accessSync(path, constants.W_OK);
    else closeSync(openSync(path, "a", 0o600));
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new Error(
      `Cannot use the data directory ${dataDir} (${messageOf(error)}). Set HOOKHOLD_DATA_DIR to a folder that this user may write to.`,
    );
  }
  return lockDirectory(dataDir, adviceIfInUse);
}
