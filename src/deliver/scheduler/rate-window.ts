import { SECOND_MS } from "../../runtime/time.ts";

/** A little over a second, because a timer may fire early by the receiver's clock. */
const WINDOW_MS = SECOND_MS + 10;

/**
 * A sliding window over the batches that started in the last second. Spacing alone holds a rate limit for single
 * deliveries, but batches of different sizes could still crowd into one second.
 */
export class RateWindow {
  readonly #starts: { at: number; count: number }[] = [];

  add(at: number, count: number): void {
    this.#starts.push({ at, count });
  }

  undoLast(): void {
    this.#starts.pop();
  }

  /** How many deliveries may start now. */
  room(ratePerSecond: number, now: number): number {
    // A start that lies in the future means that the clock was set back. It is moved, so that it cannot stall the lane.
    for (const start of this.#starts) start.at = Math.min(start.at, now);
    while (this.nextRoomAt <= now) this.#starts.shift();
    return this.#starts.reduce((room, { count }) => room - count, Math.ceil(ratePerSecond));
  }

  /** When the oldest start leaves the window. */
  get nextRoomAt(): number {
    return (this.#starts[0]?.at ?? Number.POSITIVE_INFINITY) + WINDOW_MS;
  }
}
