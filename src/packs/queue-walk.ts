import type { Clock } from "../runtime/clock.ts";
import { MINUTE_MS } from "../runtime/time.ts";
import type { PackerQueue } from "../store/queries/packs/index.ts";
import type { PackStore } from "./purge.ts";

/**
 * The newest rows of a queue are left alone. Loose requests are about to be read by deliveries and consumers, and a pack
 * that retention has half emptied is about to be dropped whole.
 */
const NEWEST_LEFT = 1000;
/** This often, the walk starts again and takes every row, however few there are. */
const FLUSH_EVERY_MS = MINUTE_MS;

/** Goes through one of the packer's queues in id order, past any row that cannot be done yet. */
export class QueueWalk<Row extends { id: string }> {
  readonly #deps: { store: PackStore; clock: Clock };
  readonly #queue: PackerQueue;
  readonly #rowAfter: (id: string) => Promise<Row | undefined>;
  #after = "";
  #flush: { through: string; startedAtMs: number; isDone: boolean } | undefined;

  constructor(
    deps: { store: PackStore; clock: Clock },
    queue: PackerQueue,
    rowAfter: (id: string) => Promise<Row | undefined>,
  ) {
    this.#deps = deps;
    this.#queue = queue;
    this.#rowAfter = rowAfter;
  }

  get isFlushing(): boolean {
    return this.#flush?.isDone !== true;
  }

  /** The next row that is due, and the id through which rows are due. */
  async next(): Promise<{ row: Row; through: string } | undefined> {
    const flush = await this.#currentFlush();
    const crowdedThrough = (await this.#deps.store.packs.fromNewest(this.#queue, NEWEST_LEFT)) ?? "";
    const through = [crowdedThrough, flush.through].sort()[1] as string;
    const row = through > this.#after ? await this.#rowAfter(this.#after) : undefined;
    if (!row || row.id > flush.through) Object.assign(flush, { through: "", isDone: true });
    return row && row.id <= through ? { row, through } : undefined;
  }

  pass({ id }: Row): void {
    this.#after = id;
  }

  async #currentFlush(): Promise<{ through: string; isDone: boolean }> {
    const { store, clock } = this.#deps;
    const last = this.#flush;
    if (last && (!last.isDone || clock.monotonicMs() - last.startedAtMs < FLUSH_EVERY_MS)) return last;
    const startedAtMs = clock.monotonicMs();
    this.#flush = { through: (await store.packs.fromNewest(this.#queue, 0)) ?? "", startedAtMs, isDone: false };
    this.#after = "";
    return this.#flush;
  }
}
