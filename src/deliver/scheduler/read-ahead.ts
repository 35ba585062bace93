import type { DueDelivery, DuePage, DueRequest } from "../../model/due-delivery.ts";
import type { DeliveryId } from "../../model/ids.ts";
import type { Account } from "../../runtime/fair-budget.ts";

export const NEVER = Number.POSITIVE_INFINITY;
const MAX_READ_BYTES = 2 * 1024 * 1024;
/** An estimate of the memory that a delivery takes apart from its request. */
const DELIVERY_BYTES = 1024;

export type MemoryBudget = Pick<Account, "availableBytes" | "take" | "tryTake" | "release">;
export type PageRequest = Omit<DueRequest, "destinationId">;

export interface ProbeRequest extends Pick<DueRequest, "now" | "except"> {
  /** The id of the delivery that the previous probe sent. */
  after: string;
}

/**
 * The scheduler's buffer: the next few due deliveries of one destination, and when the store will have more. At most
 * one read of the store is under way at a time.
 */
export class ReadAhead {
  readonly #memory: MemoryBudget;
  readonly #firstAttempts: DueDelivery[] = [];
  readonly #retries: DueDelivery[] = [];
  /** When the store next has a due first attempt that is not in the buffer. 0 means that it may have one now. */
  #nextFirstAttemptAt = 0;
  #nextRetryAt = 0;
  /** Every first attempt up to this position is buffered, started, or covered by `#nextFirstAttemptAt`. */
  #lastPosition = 0;
  #lastProbedId = "";
  #firstAttemptsRemoved = 0;
  #epoch = 0;
  #read: { epoch: number; startedAt: number; hasFirstAttempts: boolean } | undefined;
  /** If set, a list that holds this many bytes of bodies takes no more deliveries. */
  maxListBytes: number | undefined;

  constructor(memory: MemoryBudget) {
    this.#memory = memory;
  }

  get firstAttempts(): readonly DueDelivery[] {
    return this.#firstAttempts;
  }

  get retries(): readonly DueDelivery[] {
    return this.#retries;
  }

  get isEmpty(): boolean {
    return this.#firstAttempts.length === 0 && this.#retries.length === 0;
  }

  get isReading(): boolean {
    return this.#read !== undefined;
  }

  /** Counts the calls of `discard`. Whatever was read in an earlier epoch may be out of date. */
  get epoch(): number {
    return this.#epoch;
  }

  /** How many first attempts have ever left the buffer, whether started or discarded. */
  get firstAttemptsRemoved(): number {
    return this.#firstAttemptsRemoved;
  }

  /** Whether any first attempt is due, in the buffer or possibly in the store. */
  hasFirstAttemptsWaiting(now: number): boolean {
    return this.#firstAttempts.length > 0 || this.#nextFirstAttemptAt <= now || this.#read?.hasFirstAttempts === true;
  }

  /** The next time after `now` at which a delivery in the store falls due. */
  nextDueAfter(now: number): number {
    return Math.min(
      this.#nextFirstAttemptAt > now ? this.#nextFirstAttemptAt : NEVER,
      this.#nextRetryAt > now ? this.#nextRetryAt : NEVER,
    );
  }

  /**
   * Buffers a delivery that admit has just committed, if it is the very next by position and there is room. Any other
   * is left to a later read, which keeps first attempts in order. True if the delivery was buffered.
   */
  offer(due: DueDelivery, depth: number, now: number): boolean {
    const { position, orderKey, notBefore } = due.delivery;
    // Only the store knows whether a FIFO delivery is the head of its line.
    const isCaughtUp = this.#nextFirstAttemptAt > now && !this.#read && orderKey === null;
    if (isCaughtUp && position <= this.#lastPosition) return false;
    const isNext = isCaughtUp && position === this.#lastPosition + 1;
    if (isNext && notBefore !== null && notBefore > now) {
      this.#nextFirstAttemptAt = Math.min(this.#nextFirstAttemptAt, notBefore);
      this.#lastPosition++;
      return false;
    }
    const hasRoom = this.#firstAttempts.length < depth && !this.#isAtByteLimit(this.#firstAttempts);
    if (!isNext || !hasRoom || !this.#memory.tryTake(bytesOf(due))) {
      this.#nextFirstAttemptAt = 0;
      return false;
    }
    this.#firstAttempts.push(due);
    this.#lastPosition++;
    return true;
  }

  remove(due: DueDelivery): void {
    const list = due.delivery.status === "retrying" ? this.#retries : this.#firstAttempts;
    if (list[0] === due) list.shift();
    else list.splice(list.indexOf(due), 1);
    if (list === this.#firstAttempts) this.#firstAttemptsRemoved++;
    this.#memory.release(bytesOf(due));
  }

  /** Notes that the store may have due deliveries that are not in the buffer. */
  expectMore(): void {
    this.#nextFirstAttemptAt = 0;
    this.#nextRetryAt = 0;
  }

  expectRetry(dueAt: number): void {
    this.#nextRetryAt = Math.min(this.#nextRetryAt, dueAt);
  }

  /** Empties the buffer, and ignores the result of a read that is under way. */
  discard(): void {
    this.#firstAttemptsRemoved += this.#firstAttempts.length;
    for (const due of [...this.#firstAttempts.splice(0), ...this.#retries.splice(0)])
      this.#memory.release(bytesOf(due));
    this.#epoch++;
    this.expectMore();
  }

  /** Whether a read is needed to keep `depth` deliveries of each kind in the buffer. */
  needsRefill(depth: number, now: number): boolean {
    return (
      (this.#nextFirstAttemptAt <= now && this.#shortfall(this.#firstAttempts, depth) > 0) ||
      (this.#nextRetryAt <= now && this.#shortfall(this.#retries, depth) > 0)
    );
  }

  beginRefill(depth: number, unrecorded: Iterable<DeliveryId>, now: number): PageRequest {
    const firstAttempts = this.#nextFirstAttemptAt <= now ? this.#shortfall(this.#firstAttempts, depth) : 0;
    const retries = this.#nextRetryAt <= now ? this.#shortfall(this.#retries, depth) : 0;
    // The times are reset before the read and only lowered after it, so news that arrives during the read is kept.
    if (firstAttempts > 0) this.#nextFirstAttemptAt = NEVER;
    if (retries > 0) this.#nextRetryAt = NEVER;
    this.#read = { epoch: this.#epoch, startedAt: now, hasFirstAttempts: firstAttempts > 0 };
    const maxBytes = Math.min(MAX_READ_BYTES, this.#memory.availableBytes / 2);
    return { now, except: this.#knownIds(unrecorded), firstAttempts, retries, maxBytes };
  }

  endRefill(page: DuePage): void {
    const read = this.#read;
    this.#read = undefined;
    if (read?.epoch !== this.#epoch) return;
    for (const due of page.firstAttempts) this.#firstAttempts.push(this.#charge(due));
    for (const due of page.retries) this.#retries.push(this.#charge(due));
    // A first attempt that was due at the read stays due, even if the clock is then set back.
    const nextAt = page.nextFirstAttemptAt ?? NEVER;
    this.#nextFirstAttemptAt = Math.min(this.#nextFirstAttemptAt, nextAt <= read.startedAt ? 0 : nextAt);
    this.expectRetry(page.nextRetryAt ?? NEVER);
    if (read.hasFirstAttempts) this.#lastPosition = page.lastPosition;
  }

  beginProbe(unrecorded: Iterable<DeliveryId>, now: number): ProbeRequest {
    this.#read = { epoch: this.#epoch, startedAt: now, hasFirstAttempts: false };
    return { after: this.#lastProbedId, except: this.#knownIds(unrecorded), now };
  }

  /** Puts the probe ahead of the other retries, although it may not be due. */
  endProbe(probe: DueDelivery | undefined): void {
    const isCurrent = this.#read?.epoch === this.#epoch;
    this.#read = undefined;
    if (!probe || !isCurrent) return;
    this.#lastProbedId = probe.delivery.id;
    this.#retries.unshift(this.#charge(probe));
  }

  failRead(): void {
    this.#read = undefined;
    this.expectMore();
  }

  /** A list is refilled only once it is half empty, so that each read fetches many deliveries. */
  #shortfall(list: DueDelivery[], depth: number): number {
    return list.length * 2 <= depth && !this.#isAtByteLimit(list) ? depth - list.length : 0;
  }

  #isAtByteLimit(list: DueDelivery[]): boolean {
    if (this.maxListBytes === undefined) return false;
    return list.reduce((bytes, { sizeBytes }) => bytes + sizeBytes, 0) >= this.maxListBytes;
  }

  #knownIds(unrecorded: Iterable<DeliveryId>): DeliveryId[] {
    return [...unrecorded, ...[...this.#firstAttempts, ...this.#retries].map(({ delivery }) => delivery.id)];
  }

  #charge(due: DueDelivery): DueDelivery {
    if (this.#memory.tryTake(bytesOf(due))) return due;
    // Other lanes filled the budget during the read. The request is read again when the attempt starts.
    due.request = undefined;
    this.#memory.take(bytesOf(due));
    return due;
  }
}

function bytesOf({ request }: DueDelivery): number {
  return DELIVERY_BYTES + (request ? request.body.length + request.headers.length : 0);
}
