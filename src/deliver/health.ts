import type { DueDelivery } from "../model/due-delivery.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { MINUTE_MS } from "../runtime/time.ts";

const FAILURES_UNTIL_DOWN = 10;
/** A FIFO line makes one attempt at a time, so ten failures in a row would take days. */
const FIFO_FAILURES_UNTIL_DOWN = 3;
const PROBE_EVERY_MS = MINUTE_MS;

/**
 * Tracks whether a destination is down. Unlike a circuit breaker, it holds no attempt back. While the destination is
 * down, the lane probes it with one early retry each minute, so that a recovery is noticed before long waits end.
 */
export class Health {
  downSince: number | undefined;
  readonly #clock: Pick<Clock, "now" | "monotonicMs">;
  #probeAtMonotonicMs = Number.POSITIVE_INFINITY;
  #failuresInARow = 0;

  constructor(clock: Pick<Clock, "now" | "monotonicMs">) {
    this.#clock = clock;
  }

  /** The wall-clock time of the next probe: 0 if the probe is already due, and infinity if the destination is up. */
  get probeAt(): number {
    if (this.downSince === undefined) return Number.POSITIVE_INFINITY;
    const leftMs = this.#probeAtMonotonicMs - this.#clock.monotonicMs();
    return leftMs > 0 ? this.#clock.now() + leftMs : 0;
  }

  markDown(since: number): void {
    this.downSince = since;
    this.probed();
  }

  probed(): void {
    this.#probeAtMonotonicMs = this.#clock.monotonicMs() + PROBE_EVERY_MS;
  }

  /** Makes the next probe due at once, because a change of settings may have fixed the destination. */
  probeSoon(): void {
    this.#probeAtMonotonicMs = Number.NEGATIVE_INFINITY;
  }

  /** Returns the change of health that this outcome causes, if any. `isSameCall`: it shares a batch with the last one. */
  observe(
    { delivery }: DueDelivery,
    outcome: Outcome,
    now: number,
    isSameCall = false,
  ): "down" | "recovered" | undefined {
    // A blocked message was never sent, so it says nothing about the receiver.
    if (outcome.status === "blocked") return undefined;
    const receiverFailed = outcome.status === "retry" && (outcome.cause === "unreachable" || outcome.receiverFault);
    this.#failuresInARow = receiverFailed ? Math.max(1, this.#failuresInARow + (isSameCall ? 0 : 1)) : 0;

    if (this.downSince !== undefined) {
      if (outcome.status !== "delivered") return undefined;
      this.downSince = undefined;
      return "recovered";
    }
    // A FIFO head's failures are counted from its stored retry step, so the count survives a restart.
    const isStuckHead = receiverFailed && delivery.orderKey !== null && delivery.step + 1 >= FIFO_FAILURES_UNTIL_DOWN;
    if (!isStuckHead && this.#failuresInARow < FAILURES_UNTIL_DOWN) return undefined;
    this.markDown(now);
    return "down";
  }
}
