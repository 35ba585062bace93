import { BACKLOG_LINE } from "../../model/delivery.ts";
import type { DueDelivery } from "../../model/due-delivery.ts";
import type { DeliveryId } from "../../model/ids.ts";
import { RanksInUse } from "./ranks-in-use.ts";

/** A crash repeats every unrecorded attempt, so while the store cannot record, a lane stops sending at this many. */
const MAX_UNRECORDED = 1024;

/** Whether FIFO ordering forbids an attempt in `line` while an attempt in `busyLine` is unrecorded. */
export function mustWaitFor(line: string | null, busyLine: string | null): boolean {
  if (line === null) return false;
  // An attempt with no line started before the ordering became FIFO, so it may belong to any line.
  return line === busyLine || busyLine === null || line === BACKLOG_LINE || busyLine === BACKLOG_LINE;
}

/** A lane's attempts that have started, and whose results the store does not have yet. */
export class UnrecordedAttempts {
  readonly #lines = new Map<DeliveryId, string | null>();
  readonly #ranks = new RanksInUse();

  get isEmpty(): boolean {
    return this.#lines.size === 0;
  }

  get isFull(): boolean {
    return this.#lines.size >= MAX_UNRECORDED;
  }

  ids(): Iterable<DeliveryId> {
    return this.#lines.keys();
  }

  add({ delivery, timing }: DueDelivery): void {
    if (timing) this.#ranks.add(timing);
    this.#lines.set(delivery.id, delivery.orderKey);
  }

  remove({ delivery, timing }: DueDelivery): void {
    if (this.#lines.delete(delivery.id) && timing) this.#ranks.remove(timing);
  }

  /**
   * The store makes only the head of a line due, but a former head that was cancelled or skipped may still be in flight.
   * A newer event also waits for an older one with its key, which could otherwise arrive after it.
   */
  readonly isFree = ({ delivery: { orderKey }, timing }: DueDelivery): boolean => {
    if (timing && !this.#ranks.allows(timing)) return false;
    if (orderKey === null) return true;
    for (const busyLine of this.#lines.values()) if (mustWaitFor(orderKey, busyLine)) return false;
    return true;
  };
}
