const WINDOW_MS = 50;
/** A rush needs both. Senders also queue behind a slow disk, where there is time to spare for everything. */
const MIN_SENDERS_WAITING = 16;
const MIN_LOOP_UTILIZATION = 0.5;

/** Tells when senders are queueing for a busy node. It runs on real time, being about this machine's load. */
export class Rush {
  readonly #onEnd: () => void;
  #on = false;
  #watching = false;
  #waitedMs = 0;
  #senders = 0;

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  get isOn(): boolean {
    return this.#on;
  }

  /** `waitedMs` is how long the sender waited for the commit. */
  captured(waitedMs: number): void {
    this.#waitedMs += waitedMs;
    if (!this.#watching) this.#watch();
  }

  #watch(): void {
    this.#watching = true;
    const start = performance.eventLoopUtilization();
    setTimeout(() => {
      const { utilization, active, idle } = performance.eventLoopUtilization(start);
      // The count fades, because the loop may be so busy that a whole window passes without an answer.
      this.#senders = Math.max(this.#waitedMs / (active + idle), this.#on ? this.#senders / 2 : 0);
      this.#on = this.#senders >= MIN_SENDERS_WAITING && utilization >= MIN_LOOP_UTILIZATION;
      this.#waitedMs = 0;
      this.#watching = false;
      if (this.#on) this.#watch();
      else this.#onEnd();
    }, WINDOW_MS);
  }
}
