import { type DeliveryTiming, rankingsOf } from "../../model/timing/delivery-timing.ts";
import type { Version } from "../../model/timing/version.ts";

/**
 * The keys of deliveries that are sent at the same time, under `debounce` or `skipStale`. Each key has one rank, because
 * a delivery with another rank must wait: sending both at once could let the lower rank arrive last.
 */
export class RanksInUse {
  readonly #byKey = new Map<string, { rank: Version; count: number }>();

  allows(timing: DeliveryTiming): boolean {
    return rankingsOf(timing).every(({ key, rank }) => (this.#byKey.get(key)?.rank ?? rank) === rank);
  }

  add(timing: DeliveryTiming): void {
    for (const { key, rank } of rankingsOf(timing))
      this.#byKey.set(key, { rank, count: (this.#byKey.get(key)?.count ?? 0) + 1 });
  }

  remove(timing: DeliveryTiming): void {
    for (const { key } of rankingsOf(timing)) {
      const use = this.#byKey.get(key);
      if (use && --use.count === 0) this.#byKey.delete(key);
    }
  }
}
