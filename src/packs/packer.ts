import type { UpkeepLoop } from "../coordination/on-one-node.ts";
import { BackgroundLoop, type Next } from "../runtime/background-loop.ts";
import type { Clock } from "../runtime/clock.ts";
import { runThenPause } from "../runtime/duty-cycle.ts";
import type { Log } from "../runtime/log.ts";
import { MINUTE_MS } from "../runtime/time.ts";
import { DamagedPackError } from "../store/errors.ts";
import { PACK_BYTES } from "../store/pack-format.ts";
import { BacklogReport } from "./backlog-report.ts";
import { type PackStore, purgeOne } from "./purge.ts";

export interface PackerDeps {
  store: PackStore;
  clock: Clock;
  log: Log;
}

/** The newest requests stay loose, because deliveries and consumers are about to read them. */
const LOOSE_KEPT = 1000;
/** This often, every loose request is packed, however few there are. */
const FLUSH_EVERY_MS = MINUTE_MS;
/** The pause between polls starts short, so that steady traffic is packed in small transactions, and grows when idle. */
const FIRST_POLL_MS = 100;
const LAST_POLL_MS = 3200;
/** Small packs cost much more for each event. A pause lets more requests gather, which makes the next packs larger. */
const SMALL_PACK_PAUSE_RATIO = 3;

/** Moves loose requests into packs, and takes removed requests out of them. One node runs it. */
export class Packer implements UpkeepLoop {
  readonly #deps: PackerDeps;
  readonly #loop: BackgroundLoop;
  readonly #backlog: BacklogReport;
  readonly #loggedDamage = new Set<string>();
  /** Both walks go in id order, past whatever cannot be done yet. Each flush starts them again. */
  #looseAfter = "";
  #removedAfter = "";
  #flush: { through: string; startedAtMs: number; isDone: boolean } | undefined;
  #pollMs = FIRST_POLL_MS;

  constructor(deps: PackerDeps) {
    this.#deps = deps;
    this.#backlog = new BacklogReport(deps);
    this.#loop = new BackgroundLoop("Packing", deps, () => this.#step());
  }

  wake(): void {
    this.#loop.wake();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #step(): Promise<Next> {
    const hasPurged = await this.#purgeNext();
    const hasPacked = await this.#packNext();
    this.#pollMs = hasPurged || hasPacked ? FIRST_POLL_MS / 2 : Math.min(this.#pollMs * 2, LAST_POLL_MS);
    return hasPurged || hasPacked ? "again" : { afterMs: this.#pollMs };
  }

  async #purgeNext(): Promise<boolean> {
    const { store } = this.#deps;
    const removed = await store.packs.nextRemoved(this.#removedAfter);
    if (!removed) return false;
    try {
      await purgeOne(store, removed);
    } catch (error) {
      this.#noteDamage(error);
      this.#removedAfter = removed.id;
    }
    return true;
  }

  async #packNext(): Promise<boolean> {
    const { packs } = this.#deps.store;
    const flush = await this.#currentFlush();
    const crowdedThrough = (await packs.looseFromNewest(LOOSE_KEPT)) ?? "";
    const through = [crowdedThrough, flush.through].sort()[1] as string;
    const next = through > this.#looseAfter ? await packs.nextLoose(this.#looseAfter) : undefined;
    if (!next || next.id > flush.through) {
      flush.isDone = true;
      this.#backlog.end();
    }
    if (!next || next.id > through) return false;

    const { id, workspaceId } = next;
    try {
      if (workspaceId) {
        const change = await packs.preparePacking(workspaceId, id, through);
        const isSmall = change.packs.reduce((sum, { rawBytes }) => sum + rawBytes, 0) < PACK_BYTES / 2;
        const commit = (): Promise<boolean> => packs.commit(change);
        if (!(await (isSmall ? runThenPause(SMALL_PACK_PAUSE_RATIO, commit) : commit()))) return true;
        this.#backlog.advance(change.loose.length);
      }
    } catch (error) {
      this.#noteDamage(error);
    }
    this.#looseAfter = id;
    return true;
  }

  async #currentFlush(): Promise<{ through: string; isDone: boolean }> {
    const { store, clock } = this.#deps;
    const last = this.#flush;
    if (last && (!last.isDone || clock.monotonicMs() - last.startedAtMs < FLUSH_EVERY_MS)) return last;
    if (!last) await this.#backlog.begin();
    this.#looseAfter = "";
    this.#removedAfter = "";
    const through = (await store.packs.looseFromNewest(0)) ?? "";
    this.#flush = { through, startedAtMs: clock.monotonicMs(), isDone: false };
    return this.#flush;
  }

  /** Logs each damaged pack once, and rethrows any other error. */
  #noteDamage(error: unknown): void {
    if (!(error instanceof DamagedPackError)) throw error;
    if (!this.#loggedDamage.has(error.message)) this.#deps.log.error(error.message);
    this.#loggedDamage.add(error.message);
  }
}
