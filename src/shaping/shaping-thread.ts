import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { DecodingUnavailableError } from "../bodies/task.ts";
import { messageOf } from "../runtime/log.ts";
import { type Failed, type JobResult, PROGRESS, TIMED_OUT, type Turn, type TurnReply } from "./protocol.ts";

/** The watchdog counts ticks, and does not read a clock, so that a pause of the whole process ends no transform. */
const TICK_MS = 100;
/** The sandbox stops a loop itself, after a second, and can then name the line. It cannot stop a slow built-in. */
const MAX_SANDBOX_TICKS = 15;
/** No body within the size limits takes this long to decode and redact. */
const MAX_JOB_TICKS = 600;
/** Room for the calls behind QuickJS's own limit of depth, which run on this thread's native stack. */
const STACK_MB = 16;

/** The results of a turn's first jobs, or the one job that ended the thread. */
export type TurnResult = JobResult[] | { fatalJob: number; result: Failed };

/** A worker thread that shapes requests, under a watchdog. The worker starts with the first turn. */
export class ShapingThread {
  /** The workspace that had the last turn. */
  workspaceId: string | undefined;
  #running: { worker: Worker; progress: Int32Array } | undefined;

  /** Rejects with `DecodingUnavailableError` if the worker or its sandbox cannot start, which is no job's fault. */
  async run(turn: Turn): Promise<TurnResult> {
    this.#running ??= await this.#start();
    const { worker, progress } = this.#running;
    Atomics.store(progress, PROGRESS.job, 0);
    worker.postMessage(turn);
    return new Promise((resolve, reject) => {
      const settle = (): void => {
        clearInterval(watchdog);
        worker.off("message", onReply).off("exit", onExit);
      };
      const fail = (error: string): void => {
        settle();
        void this.end();
        resolve({ fatalJob: Atomics.load(progress, PROGRESS.job), result: { status: "failed", error } });
      };
      const onReply = (reply: TurnReply): void => {
        settle();
        if (Array.isArray(reply)) resolve(reply);
        else {
          void this.end();
          reject(unavailable(reply.unavailable));
        }
      };
      const onExit = (): void => fail("shaping this event crashed its thread");
      let ticks = 0;
      let sandboxTicks = 0;
      const watchdog = setInterval(() => {
        // A turn has at most one slow job, its last, so the ticks need not be counted by job.
        sandboxTicks = Atomics.load(progress, PROGRESS.isInSandbox) === 1 ? sandboxTicks + 1 : 0;
        if (sandboxTicks > MAX_SANDBOX_TICKS) fail(`${TIMED_OUT}, in a built-in function that cannot be interrupted`);
        else if (++ticks > MAX_JOB_TICKS) fail("reading this event's body took more than a minute");
      }, TICK_MS);
      worker.on("message", onReply).on("exit", onExit);
    });
  }

  /** Ends the worker, which frees its memory. The next turn starts another. */
  async end(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.worker.terminate();
  }

  #start(): Promise<{ worker: Worker; progress: Int32Array }> {
    return new Promise<{ worker: Worker; progress: Int32Array }>((resolve, reject) => {
      const progress = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
      const options = { workerData: progress, env: {}, resourceLimits: { stackSizeMb: STACK_MB } };
      const worker = new Worker(createRequire(import.meta.url).resolve("#shaping-worker"), options);
      // After the first message these rejections have no effect, and `run` reports an exit as a failed job.
      worker.once("message", () => resolve({ worker, progress }));
      worker.on("error", reject);
      worker.on("exit", (code) => {
        reject(new Error(`it exited with code ${code}`));
        if (this.#running?.worker === worker) this.#running = undefined;
      });
    }).catch((error) => Promise.reject(unavailable(messageOf(error))));
  }
}

function unavailable(cause: string): DecodingUnavailableError {
  return new DecodingUnavailableError(`A shaping thread could not start: ${cause}`);
}
