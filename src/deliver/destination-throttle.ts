import type { Outcome } from "../model/outcome.ts";
import type { Destination } from "../model/settings.ts";
import { SECOND_MS } from "../runtime/time.ts";

/**
 * Timers fire late. A start that is at most this late counts as on time, so that lateness does not lower the rate. The
 * spacing of starts is widened by the same amount, so that no second exceeds the limit.
 */
const TIMER_SLACK_MS = 10;

type Limits = Pick<Destination, "maxConcurrency" | "rateLimitPerSecond">;

/**
 * Limits a destination's rate and concurrency. Concurrency follows AIMD, as TCP's congestion window does: an overload
 * halves the window, and each window's worth of successes adds one.
 */
export class DestinationThrottle {
  #window = Number.POSITIVE_INFINITY;
  /** Rises each time the window is cut. Attempts that began before a cut cannot cut it again. */
  #generation = 0;
  #inSlowStart = false;
  #lastStartAt = Number.NEGATIVE_INFINITY;
  #previousStartAt = Number.NEGATIVE_INFINITY;
  /** How many deliveries the latest start held. Each of them delays the next start. */
  #lastCount = 1;
  #previousCount = 1;

  concurrency({ maxConcurrency }: Limits): number {
    return Math.min(maxConcurrency, Math.floor(this.#window));
  }

  nextStartAt({ rateLimitPerSecond }: Limits, now: number): number {
    if (rateLimitPerSecond === null) return Number.NEGATIVE_INFINITY;
    // If the clock was set back, the last start lies in the future and would stall the lane.
    this.#lastStartAt = Math.min(this.#lastStartAt, now);
    return this.#lastStartAt + (this.#lastCount * (SECOND_MS + TIMER_SLACK_MS)) / rateLimitPerSecond;
  }

  /** Takes the last recorded attempt into account, so that the rate limit holds across a restart or a failover. */
  resumeAfter(lastAttemptAt: number): void {
    this.#lastStartAt = Math.max(this.#lastStartAt, lastAttemptAt);
  }

  /** Returns the generation, which the caller passes to `ended`. */
  started(limits: Limits, now: number, count = 1): number {
    const plannedAt = this.nextStartAt(limits, now);
    this.#previousStartAt = this.#lastStartAt;
    this.#previousCount = this.#lastCount;
    this.#lastCount = limits.rateLimitPerSecond === null ? 1 : count;
    this.#lastStartAt = now - plannedAt <= TIMER_SLACK_MS ? plannedAt : now;
    return this.#generation;
  }

  /** The latest start sent nothing, so the next one need not wait for it. */
  undoLastStart(): void {
    this.#lastStartAt = this.#previousStartAt;
    this.#lastCount = this.#previousCount;
  }

  ended(limits: Limits, generation: number, outcome: Outcome): void {
    if (outcome.status === "delivered") {
      this.#window += this.#inSlowStart ? 1 : 1 / this.#window;
      if (this.#window >= limits.maxConcurrency) this.#window = Number.POSITIVE_INFINITY;
    } else if (outcome.status === "retry" && outcome.cause === "overloaded" && generation === this.#generation) {
      this.#cutWindow(Math.max(1, this.concurrency(limits) / 2), false);
    }
  }

  /** Slow start: the window begins at one and doubles each round, so a recovered receiver is not hit by its backlog. */
  rampUp(): void {
    this.#cutWindow(1, true);
  }

  #cutWindow(window: number, inSlowStart: boolean): void {
    this.#window = window;
    this.#inSlowStart = inSlowStart;
    this.#generation++;
  }
}
