import type { UpkeepLoop } from "../coordination/on-one-node.ts";
import type { SourceId, WorkspaceId } from "../model/ids.ts";
import { BackgroundLoop, type Next } from "../runtime/background-loop.ts";
import { latestJumpAhead } from "../runtime/clock-jump.ts";
import { chunks, getOrCreate, groupBy } from "../runtime/collections.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../runtime/time.ts";
import type { RetentionDeps } from "./dependencies.ts";
import { EventCleaner } from "./event-cleaner.ts";
import { RetentionPace } from "./pace.ts";
import type { RetentionClock } from "./retention-clock.ts";

const PASS_EVERY_MS = MINUTE_MS;
/** Each kind of work gets this many batches in a pass, so that a backlog of one kind or workspace delays no other. */
const BATCHES_PER_TURN = 40;
/** A sweep reads every dedup key. A longer wait between sweeps lets it delete more keys with each page that it writes. */
const KEY_SWEEP_EVERY_MS = 4 * HOUR_MS;
const KEYS_AT_ONCE = 2000;
const OWNERS_AT_ONCE = 200;
const SAMPLE_EVERY_MS = HOUR_MS;
/** The disk counts as nearly full when its free space is below this multiple of the reserve. */
const NEAR_RESERVE_FACTOR = 1.25;
/** On a nearly full disk, one transaction deletes at most this share of the free space. */
const SCARCE_SHARE_AT_ONCE = 0.25;

/** Deletes what has aged out and is no longer owed, in small batches, and gives the space back. One node runs it. */
export class RetentionCleaner implements UpkeepLoop {
  readonly #deps: RetentionDeps;
  readonly #retentionClock: RetentionClock;
  readonly #pace: RetentionPace;
  readonly #loop: BackgroundLoop;
  readonly #unsubscribe: () => void;
  readonly #eventCleaners = new Map<WorkspaceId, EventCleaner>();
  readonly #sampledAtMs = new Map<SourceId, number>();
  /** `after` is undefined once the sweep has ended. */
  #keySweep: { after: string | undefined; startedAtMs: number } | undefined;

  constructor(deps: RetentionDeps, retentionClock: RetentionClock) {
    this.#deps = deps;
    this.#retentionClock = retentionClock;
    this.#pace = new RetentionPace(() => deps.store.retention.capturedCount());
    this.#loop = new BackgroundLoop("Retention", deps, () => this.#pass());
    // An operator who shortens retention on a full disk should not have to wait for the next pass.
    this.#unsubscribe = deps.catalog.onChange((kind) => kind === "workspace" && this.wake());
  }

  wake(): void {
    this.#loop.wake();
  }

  stop(): Promise<void> {
    this.#unsubscribe();
    return this.#loop.stop();
  }

  async #pass(): Promise<Next> {
    const { catalog, store } = this.#deps;
    let more = await this.#expire((now) => this.#sweepKeys(now));
    if (await this.#expire((now) => store.expiry.deleteResponses(now))) more = true;
    if (await this.#expire((now) => store.receipts.deleteExpired(now))) more = true;
    const now = await this.#retentionClock.now();
    for (const { id } of catalog.all("workspace")) {
      const cleaner = getOrCreate(this.#eventCleaners, id, () => new EventCleaner(this.#deps, this.#pace, id));
      if (await this.#takeTurn(() => this.#deleteEvents(cleaner, now))) more = true;
    }
    // Space is given back last. While events are still being deleted, new ones fill the freed pages at no cost.
    more ||= await this.#takeTurn(() => this.#reclaimSpace(this.#scarceBytes() !== undefined));
    await this.#sampleSeqs(now);
    return more || (await this.#deleteHistory()) ? "again" : { afterMs: PASS_EVERY_MS };
  }

  /** Repeats a batch while it returns true, for one turn. Returns whether work may remain. */
  async #takeTurn(batch: () => Promise<boolean>): Promise<boolean> {
    for (let count = 0; count < BATCHES_PER_TURN && !this.#loop.stopped; count++) {
      if (!(await batch())) return false;
    }
    return true;
  }

  /** Each batch reads the time afresh. If the clock is set back during a pass, the old time makes new rows look old. */
  #expire(batch: (now: number) => Promise<boolean>): Promise<boolean> {
    return this.#takeTurn(() => this.#pace.runOther(async () => batch(await this.#retentionClock.now())));
  }

  /** Returns whether the sweep has more to do. */
  async #sweepKeys(now: number): Promise<boolean> {
    const { store, clock } = this.#deps;
    const last = this.#keySweep;
    const isDue = !last || (last.after === undefined && clock.monotonicMs() - last.startedAtMs >= KEY_SWEEP_EVERY_MS);
    const sweep = isDue ? { after: "", startedAtMs: clock.monotonicMs() } : last;
    this.#keySweep = sweep;
    if (sweep.after !== undefined)
      sweep.after = await store.expiry.sweepKeys(sweep.after, KEYS_AT_ONCE, now, latestJumpAhead(clock));
    return sweep.after !== undefined;
  }

  /**
   * Deleting overwrites each freed page through the write-ahead log, so it uses space before it frees any. On a nearly
   * full disk the batches are therefore small, and the log is truncated after each.
   */
  async #deleteEvents(cleaner: EventCleaner, now: number): Promise<boolean> {
    const freeBytes = this.#scarceBytes();
    if (freeBytes === undefined) return cleaner.step(now);
    const more = await cleaner.step(now, freeBytes * SCARCE_SHARE_AT_ONCE);
    if (more) await this.#reclaimSpace(true);
    return more;
  }

  #reclaimSpace(urgent: boolean): Promise<boolean> {
    return this.#pace.runOther(() => this.#deps.store.retention.reclaimSpace(urgent));
  }

  /** The free space outside the database file, or undefined unless the disk is nearly full. */
  #scarceBytes(): number | undefined {
    const disk = this.#deps.store.diskUsage();
    if (!disk) return undefined;
    const outsideBytes = disk.freeBytes - (disk.reusableBytes ?? 0);
    return outsideBytes < disk.reserveBytes * NEAR_RESERVE_FACTOR ? outsideBytes : undefined;
  }

  /** Records each source's `seq` once an hour. The samples protect events that a slow clock stamped too early. */
  async #sampleSeqs(now: number): Promise<void> {
    const { catalog, store, clock } = this.#deps;
    const startedAtMs = clock.monotonicMs();
    const isDue = (id: SourceId): boolean => startedAtMs - (this.#sampledAtMs.get(id) ?? -Infinity) >= SAMPLE_EVERY_MS;
    const due = catalog.all("source").filter(({ id }) => isDue(id));
    for (const [workspaceId, sources] of groupBy(due, (source) => source.workspaceId)) {
      const { retentionDays, undeliveredRetentionDays } = catalog.require("workspace", workspaceId).limits;
      const keptSince = now - Math.max(retentionDays, undeliveredRetentionDays ?? 0) * DAY_MS;
      for (const some of chunks(sources, OWNERS_AT_ONCE)) {
        const ids = some.map(({ id }) => id);
        await store.expiry.sampleSeqs(ids, now, keptSince);
        for (const id of ids) this.#sampledAtMs.set(id, startedAtMs);
      }
    }
  }

  /** Deletes old jobs, alerts and stats. */
  async #deleteHistory(): Promise<boolean> {
    const { catalog, store } = this.#deps;
    let more = await this.#expire((now) => store.expiry.deleteJobsAndAlerts(now));
    const owners = [...catalog.all("workspace"), ...catalog.all("source"), ...catalog.all("destination")];
    for (const some of chunks(owners, OWNERS_AT_ONCE)) {
      const ids = some.map(({ id }) => id);
      if (await this.#expire((now) => store.expiry.deleteStats(ids, now))) more = true;
    }
    return more;
  }
}
