import type { Services } from "../catalog/services.ts";
import type { SourceId } from "../model/ids.ts";
import { ByteBudget } from "../runtime/byte-budget.ts";
import { Lanes, type Ownership } from "../runtime/ownership.ts";
import { AdmitLane, type OnAdmitted } from "./admit-lane.ts";
import type { Candidate } from "./decide.ts";
import { Pacing } from "./pacing.ts";

const OFFERED_BYTES = 8 * 1024 * 1024;
const READ_BYTES = 32 * 1024 * 1024;

/** The admit stage: one lane for each source that is this node's and has had events. */
export class Admitter {
  readonly #services: Services;
  readonly #lanes: Lanes<SourceId, AdmitLane>;
  readonly #pacing = new Pacing();

  constructor(services: Services, ownership: Ownership, onAdmitted: OnAdmitted) {
    this.#services = services;
    const shared = {
      offered: new ByteBudget(OFFERED_BYTES),
      read: new ByteBudget(READ_BYTES),
      pacing: this.#pacing,
      onAdmitted,
    };
    this.#lanes = new Lanes(ownership, (sourceId) => new AdmitLane(services, sourceId, shared));
    services.signals.on("captured", (sourceId) => this.#lanes.of(sourceId)?.wake());
  }

  /** Takes up whatever the store says is left to do. */
  async resume(): Promise<void> {
    for (const sourceId of await this.#services.store.intake.sourcesWithPending()) this.#lanes.of(sourceId)?.wake();
  }

  /** Hands over an event that has just been committed, which spares reading it back. */
  offer(sourceId: SourceId, candidate: Candidate): void {
    this.#pacing.captured(this.#services.clock.now() - candidate.receivedAt);
    const lane = this.#lanes.of(sourceId);
    if (lane) lane.offer(candidate);
    else this.#services.signals.emit("captured", sourceId);
  }

  stop(): Promise<void> {
    return this.#lanes.stop();
  }
}
