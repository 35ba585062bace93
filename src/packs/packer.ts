import { setTimeout as sleep } from "node:timers/promises";
import type { UpkeepLoop } from "../coordination/on-one-node.ts";
import type { EventId, WorkspaceId } from "../model/ids.ts";
import { BackgroundLoop, type Next } from "../runtime/background-loop.ts";
import type { Clock } from "../runtime/clock.ts";
import { runThenPause } from "../runtime/duty-cycle.ts";
import type { Log } from "../runtime/log.ts";
import { DamagedPackError } from "../store/errors.ts";
import { PACK_BYTES } from "../store/pack-format.ts";
import type { NextLoose } from "../store/queries/packs/index.ts";
import type { RemovedRequest } from "../store/schema.ts";
import { BacklogReport } from "./backlog-report.ts";
import { type PackStore, purgeOne } from "./purge.ts";
import { QueueWalk } from "./queue-walk.ts";

export interface PackerDeps {
  store: PackStore;
  clock: Clock;
  log: Log;
}

/** The pause between polls starts short, so that steady traffic is packed in small transactions, and grows when idle. */
const FIRST_POLL_MS = 100;
const LAST_POLL_MS = 3200;
/** Small packs cost much more for each event. A pause lets more requests gather, which makes the next packs larger. */
const SMALL_PACK_PAUSE_RATIO = 3;
const PENDING_PAUSE_RATIO = 3;

/** Moves loose requests into packs, and takes removed requests out of them. One node runs it. */
export class Packer implements UpkeepLoop {
  readonly #deps: PackerDeps;
  readonly #loop: BackgroundLoop;
  readonly #backlog: BacklogReport;
  readonly #loggedDamage = new Set<string>();
  readonly #loose: QueueWalk<NextLoose>;
  readonly #removed: QueueWalk<RemovedRequest>;
  #pollMs = FIRST_POLL_MS;

  constructor(deps: PackerDeps) {
    this.#deps = deps;
    this.#loose = new QueueWalk(deps, "requests", (id) => deps.store.packs.nextLoose(id));
    this.#removed = new QueueWalk(deps, "removedRequests", (id) => deps.store.packs.nextRemoved(id));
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
    const next = await this.#removed.next();
    if (!next) return false;
    if (await purgeOne(this.#deps.store, next.row).catch((error) => this.#noteDamage(error)))
      this.#removed.pass(next.row);
    return true;
  }

  async #packNext(): Promise<boolean> {
    await this.#backlog.begin();
    const startedAtMs = performance.now();
    const next = await this.#loose.next();
    if (!this.#loose.isFlushing) this.#backlog.end();
    if (!next) return false;
    const { row, through } = next;
    if (!row.workspaceId) {
      // Admit needs the same reading thread to work off these pending events, so the walk over them leaves it room.
      await sleep(Math.min((performance.now() - startedAtMs) * PENDING_PAUSE_RATIO, FIRST_POLL_MS));
      this.#loose.pass(row);
    } else if (await this.#pack(row.workspaceId, row.id, through).catch((error) => this.#noteDamage(error)))
      this.#loose.pass(row);
    return true;
  }

  /** Returns false if another change got there first. */
  async #pack(workspaceId: WorkspaceId, firstId: EventId, through: string): Promise<boolean> {
    const { packs } = this.#deps.store;
    const change = await packs.preparePacking(workspaceId, firstId, through);
    const isSmall = change.packs.reduce((sum, { rawBytes }) => sum + rawBytes, 0) < PACK_BYTES / 2;
    const commit = (): Promise<boolean> => packs.commit(change);
    const isCommitted = await (isSmall ? runThenPause(SMALL_PACK_PAUSE_RATIO, commit) : commit());
    if (isCommitted) this.#backlog.advance(change.looseIds.length);
    return isCommitted;
  }

  /** Logs each damaged pack once and returns true, so that the walk goes past it. Rethrows any other error. */
  #noteDamage(error: unknown): true {
    if (!(error instanceof DamagedPackError)) throw error;
    if (!this.#loggedDamage.has(error.message)) this.#deps.log.error(error.message);
    this.#loggedDamage.add(error.message);
    return true;
  }
}
