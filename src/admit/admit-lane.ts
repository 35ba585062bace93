import type { Services } from "../catalog/services.ts";
import { takeBytes } from "../model/collections.ts";
import type { SourceId } from "../model/ids.ts";
import type { ByteBudget } from "../runtime/byte-budget.ts";
import { type Next, WakeLoop } from "../runtime/wake-loop.ts";
import type { Admitted } from "../store/queries/admit.ts";
import { commitDecided, decideAll } from "./admit-events.ts";
import type { Candidate } from "./decide.ts";
import type { Pacing, Share, Turn } from "./pacing.ts";

/** Resolves once none of their deliveries is waiting in memory. */
export type OnAdmitted = (sourceId: SourceId, admitted: Admitted, candidates: Candidate[]) => Promise<unknown>;

/** What all of a node's admit lanes share. */
export interface Shared {
  /** For events handed over by capture. When it is full, they are left in the store. */
  offered: ByteBudget;
  /** For events read from the store, until they are committed. When it is full, a lane waits. */
  read: ByteBudget;
  pacing: Pacing;
  onAdmitted: OnAdmitted;
}

const BYTES_AT_ONCE = 2 * 1024 * 1024;

const weightOf = ({ request }: Candidate): number => request.body.length + request.headers.length + 1024;
const ignore = (): void => {};

/** Admits one source's events, in `seq` order. It decides on one batch while the one before is being committed. */
export class AdmitLane {
  readonly #services: Services;
  readonly #sourceId: SourceId;
  readonly #shared: Shared;
  readonly #loop: WakeLoop;
  /** Events straight from capture. They spare a read only while they follow on from the last one taken. */
  readonly #offered: Candidate[] = [];
  readonly #share: Share = { eventsAhead: 0 };
  #lastSeq = 0;
  #storeHasMore = false;
  #commit: Promise<void> = Promise.resolve();

  constructor(services: Services, sourceId: SourceId, shared: Shared) {
    this.#services = services;
    this.#sourceId = sourceId;
    this.#shared = shared;
    this.#loop = new WakeLoop(`Admitting events of source ${sourceId}`, services, () => this.#step());
  }

  offer(candidate: Candidate): void {
    const { offered, pacing } = this.#shared;
    // One that has long to wait is better read again with the rest than kept.
    const soon = !this.#storeHasMore && !pacing.inRush;
    if (soon && offered.tryTake(weightOf(candidate))) this.#offered.push(candidate);
    else this.#storeHasMore = true;
    this.#loop.wake();
  }

  wake(): void {
    this.#storeHasMore = true;
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    this.#shared.pacing.withdraw(this.#share);
    await this.#loop.stop();
    await this.#commit.catch(ignore);
    this.#dropOffered(this.#offered.length);
  }

  async #step(): Promise<Next> {
    try {
      if (this.#offered.length === 0 && !this.#storeHasMore) {
        await this.#commit;
        return "idle";
      }
      const turn = await this.#shared.pacing.turnFor(this.#share);
      if (!turn) return "idle";
      const following = this.#takeFollowing(turn.maxEvents);
      if (following.length > 0) await this.#admit(following, turn);
      else if (this.#offered.length > 0 || this.#storeHasMore) await this.#admitFromStore(turn);
      else turn.end();
      return "again";
    } catch (error) {
      // Whatever was taken and not committed is still pending, so start again from what the store says.
      await this.#commit.catch(ignore);
      this.#commit = Promise.resolve();
      this.#lastSeq = 0;
      this.#storeHasMore = true;
      throw error;
    }
  }

  /** Resolves once their commit has begun. That waits for the one before, so none passes a commit that failed. */
  async #admit(candidates: Candidate[], turn: Turn): Promise<void> {
    turn.took(candidates.length);
    if (candidates.length === 0) return;
    const decided = await decideAll(this.#services, this.#sourceId, candidates);
    await this.#commit;
    this.#lastSeq = (candidates.at(-1) as Candidate).seq;
    this.#commit = commitDecided(this.#services, decided, "pending").then((admitted) => {
      void this.#shared.onAdmitted(this.#sourceId, admitted, candidates).then(turn.end);
    });
    this.#commit.catch(ignore);
  }

  #takeFollowing(maxEvents: number): Candidate[] {
    const fresh = this.#offered.findIndex(({ seq }) => seq > this.#lastSeq);
    this.#dropOffered(fresh === -1 ? this.#offered.length : fresh);
    const leading = this.#offered.slice(0, maxEvents);
    const gap = leading.findIndex(({ seq }, at) => seq !== this.#lastSeq + 1 + at);
    const following = takeBytes(gap === -1 ? leading : leading.slice(0, gap), BYTES_AT_ONCE, weightOf);
    this.#dropOffered(following.length);
    return following;
  }

  async #admitFromStore(turn: Turn): Promise<void> {
    const budget = this.#shared.read;
    let heldBytes = BYTES_AT_ONCE;
    await budget.takeWhenFree(heldBytes);
    try {
      this.#storeHasMore = false;
      const offeredBefore = this.#offered.length;
      const { events, more } = await this.#services.store.intake.pending(
        this.#sourceId,
        this.#lastSeq,
        turn.maxEvents,
        BYTES_AT_ONCE,
      );
      if (more) this.#storeHasMore = true;
      // They were committed before the read, so if it found nothing, they have been admitted or erased.
      else if (events.length === 0) this.#dropOffered(offeredBefore);

      heldBytes = events.reduce((sum, candidate) => sum + weightOf(candidate), 0);
      budget.take(heldBytes);
      budget.release(BYTES_AT_ONCE);
      await this.#admit(events, turn);
    } finally {
      const release = (): void => budget.release(heldBytes);
      this.#commit.then(release, release);
    }
  }

  #dropOffered(count: number): void {
    for (const candidate of this.#offered.splice(0, count)) this.#shared.offered.release(weightOf(candidate));
  }
}
