import type { Clock } from "../../src/runtime/clock.ts";

/** A clock that moves only when told. Sockets, the store and attempts' timeouts still run in real time. */
export class FakeClock implements Clock {
  #now: number;
  #monotonicMs = 0;
  readonly #timers = new Set<{ at: number; task: () => void }>();

  constructor(now = Date.now()) {
    this.#now = now;
  }

  now() {
    return this.#now;
  }

  monotonicMs() {
    return this.#monotonicMs;
  }

  after(delayMs: number, task: () => void) {
    const timer = { at: this.#monotonicMs + delayMs, task };
    this.#timers.add(timer);
    if (delayMs <= 0) setImmediate(() => this.advance(0));
    return () => void this.#timers.delete(timer);
  }

  /** Sets the wall clock forward or back, as NTP or an operator does. No time passes, so no timer fires. */
  step(ms: number) {
    this.#now += ms;
  }

  /** Fires every timer now, although no time passes. */
  fireAll() {
    for (const timer of [...this.#timers]) if (this.#timers.delete(timer)) timer.task();
  }

  /** Lets time pass on both clocks, then fires the timers that fell due, in order. */
  advance(ms: number) {
    this.#monotonicMs += ms;
    this.#now += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.at - b.at)) {
      if (timer.at <= this.#monotonicMs && this.#timers.delete(timer)) timer.task();
    }
  }
}
