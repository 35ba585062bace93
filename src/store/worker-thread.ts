import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker, type WorkerOptions } from "node:worker_threads";
import { SlotMap } from "../runtime/slot-map.ts";
import { errorFrom, StoreUnavailableError } from "./errors.ts";
import type { OnUpgradeProgress, UpgradeProgress } from "./migrations/index.ts";

/** What a worker receives. It answers an `input` with a reply of the same `id`, after any `progress` replies. A `Message` gets no reply. */
export type WorkerRequest<Input, Message = never> = { id: number; input: Input } | Message | "close";
export type WorkerReply = { id: number } & (
  | { results: unknown[] }
  | { progress: UpgradeProgress }
  | Pick<Error, "name" | "message">
);

/** The main thread's handle on a worker that runs queries. The worker starts on first use, and again after a crash. */
export class WorkerThread<Input, Message = never> {
  readonly #entry: string;
  readonly #options: WorkerOptions;
  readonly #waiting = new SlotMap<{ resolve(results: unknown[]): void; reject(error: Error): void }>();
  #worker: Worker | undefined;
  #closed = false;
  onProgress: OnUpgradeProgress | undefined;

  /**
   * `entry` is one of package.json's `imports`, so that the worker runs built code even when a test loads this from
   * src/.
   */
  constructor(entry: string, options: WorkerOptions) {
    this.#entry = entry;
    this.#options = options;
  }

  run(input: Input): Promise<unknown[]> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new StoreUnavailableError("The store is closed.");
      this.#worker ??= this.#start();
      const id = this.#waiting.add({ resolve, reject });
      try {
        this.#worker.postMessage({ id, input } satisfies WorkerRequest<Input>);
      } catch (error) {
        this.#waiting.remove(id)?.reject(error as Error);
      }
    });
  }

  /** Sends a message that needs no reply. It is dropped if the worker is not running. */
  tell(message: Message): void {
    this.#worker?.postMessage(message);
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (!this.#worker) return;
    this.#worker.postMessage("close" satisfies WorkerRequest<Input>);
    await once(this.#worker, "exit");
  }

  #start(): Worker {
    const worker = new Worker(createRequire(import.meta.url).resolve(this.#entry), this.#options);
    let cause = "it exited";
    worker.on("message", (reply: WorkerReply) => {
      if ("progress" in reply) return this.onProgress?.(reply.progress);
      const waiter = this.#waiting.remove(reply.id);
      if ("results" in reply) waiter?.resolve(reply.results);
      else waiter?.reject(errorFrom(reply));
    });
    worker.on("error", (error) => {
      cause = error.message;
    });
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const { reject } of this.#waiting.removeAll()) {
        reject(new StoreUnavailableError(`A thread of the store stopped: ${cause}`));
      }
    });
    return worker;
  }
}
