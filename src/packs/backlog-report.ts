import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { PackStore } from "./purge.ts";

const WORTH_REPORTING = 10_000;
const REPORT_EVERY_MS = 10_000;

/** Logs the packer's progress through a large backlog that it found at its start, such as the store of an older release. */
export class BacklogReport {
  readonly #deps: { store: PackStore; clock: Clock; log: Log };
  #progress: { packed: number; total: number } | undefined;
  #reportedAtMs = 0;
  #hasBegun = false;

  constructor(deps: { store: PackStore; clock: Clock; log: Log }) {
    this.#deps = deps;
  }

  /** Only the first call does anything. */
  async begin(): Promise<void> {
    if (this.#hasBegun) return;
    this.#hasBegun = true;
    const { packs } = this.#deps.store;
    if (!(await packs.fromNewest("requests", WORTH_REPORTING))) return;
    this.#progress = { packed: 0, total: await packs.countLoose() };
    this.#report("Packing stored requests in the background");
  }

  advance(packedCount: number): void {
    if (!this.#progress) return;
    this.#progress.packed = Math.min(this.#progress.packed + packedCount, this.#progress.total);
    if (this.#deps.clock.monotonicMs() - this.#reportedAtMs >= REPORT_EVERY_MS) this.#report("Still packing");
  }

  end(): void {
    if (this.#progress) this.#report("The stored requests are packed");
    this.#progress = undefined;
  }

  #report(message: string): void {
    this.#reportedAtMs = this.#deps.clock.monotonicMs();
    this.#deps.log.info({ ...this.#progress }, message);
  }
}
