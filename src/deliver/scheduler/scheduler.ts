import type { NextStep } from "../../model/attempt-result.ts";
import { PRIORITY } from "../../model/delivery.ts";
import type { DueDelivery, DuePage } from "../../model/due-delivery.ts";
import type { DeliveryId } from "../../model/ids.ts";
import { type Outcome, wasAnswered } from "../../model/outcome.ts";
import type { Destination } from "../../model/settings.ts";
import { latestWaitOf } from "../../model/timing/delivery-timing.ts";
import type { BatchFill } from "../../sinks/kind.ts";
import { DestinationThrottle } from "../destination-throttle.ts";
import { Health } from "../health.ts";
import { type Gathered, gather } from "./batching.ts";
import { RateWindow } from "./rate-window.ts";
import { type MemoryBudget, NEVER, type PageRequest, type ProbeRequest, ReadAhead } from "./read-ahead.ts";
import { UnrecordedAttempts } from "./unrecorded-attempts.ts";

/** The buffer is emptied after this long without progress, which frees the memory of a lane whose receiver hangs. */
const READ_AHEAD_TTL_MS = 1000;
const MAX_EXTRA_DEPTH = 512;
/** The buffer grows after an attempt that is quicker than this, and halves after a slower one. */
const QUICK_ATTEMPT_MS = 250;
/** No delivery joins a batch that it would take past this size, unless the kind sets its own. */
const MAX_BATCH_BYTES = 1024 * 1024;

/**
 * A lane's share of what all the lanes of a node compete for. Every method answers at once. After a refusal, the
 * implementation must arrange for `plan` to be called again when the answer may have changed.
 */
export interface NodeShare {
  memory: MemoryBudget;
  /** How many sockets the lane may hold in all. */
  socketLimit(): number;
  /** How many more sockets the lane may take. */
  spareSockets(): number;
  /** Takes a socket and the batch's bytes. "busy" is a short wait for the event loop, and "full" may be a long one. */
  acquire(deliveries: number, bytes: number): "acquired" | "busy" | "full";
  release(bytes: number): void;
  /** A receiver that does not answer gets fewer sockets. */
  setAnswers(answers: boolean): void;
}

export interface LaneSettings {
  destination: Destination;
  /** How many deliveries the destination's sink takes in one call. */
  maxBatch: number;
  fill?: BatchFill;
}

/** Deliveries to attempt in one call of the sink. A batch takes one slot of the destination's concurrency. */
export interface Batch {
  readonly destination: Destination;
  /** All are first attempts, or all are retries. A delivery whose `request` must be loaded is alone in its batch. */
  readonly deliveries: DueDelivery[];
  readonly bytes: number;
  readonly isRetry: boolean;
  readonly epoch: number;
  readonly throttleGeneration: number;
}

/** What the driver must do now. */
export interface Plan {
  start: Batch[];
  /** The driver must call `beginRead`, and read the store. */
  read: boolean;
  /** The driver must call `plan` again by this wall time. It is infinite if only an event can bring more work. */
  wakeAt: number;
}

/**
 * Decides when each attempt to one destination starts. It is a state machine with no I/O, timers or promises. Its
 * driver, `DeliveryLane`, tells it the time and each thing that happens, and then asks it for a `plan`.
 *
 * A delivery passes through it in this order: `offer` or `pageRead`, `plan`, `attemptEnded`, `batchEnded`, `recorded`.
 */
export class Scheduler {
  readonly #share: NodeShare;
  readonly #buffer: ReadAhead;
  readonly #unrecorded = new UnrecordedAttempts();
  readonly #throttle = new DestinationThrottle();
  readonly #rateWindow = new RateWindow();
  readonly #health = new Health({ now: () => this.#now, monotonicMs: () => this.#monotonicMs });
  #settings: LaneSettings;
  /** "new" lasts until the first page has told the scheduler about the attempts of the lane's previous owner. */
  #phase: "new" | "running" | "stopped" = "new";
  #now = 0;
  #monotonicMs = 0;
  #lastProgressAt = 0;
  #batchesInFlight = 0;
  #retryBatchesInFlight = 0;
  #lastWasRetry = false;
  #lastBatch: Batch | undefined;
  #lastEndedBatch: Batch | undefined;
  /** When the next batch of first attempts began to wait for more, on the monotonic clock. */
  #fillingSinceMs: number | undefined;
  /** First attempts that waited for the last batch and could not join it, because it had another rank of their key. */
  #leftOut = new Set<DeliveryId>();
  /** Nothing else starts while a request is being loaded, so that first attempts keep their order. */
  #isLoadingRequest = false;
  #hasAwaitedWork = false;
  /** How many deliveries to buffer beyond those that could start now. */
  #extraDepth = 0;
  /** Batches from before this epoch of the buffer must not be sent. */
  #minSendableEpoch = 0;

  constructor(settings: LaneSettings, share: NodeShare) {
    this.#settings = settings;
    this.#share = share;
    this.#buffer = new ReadAhead(share.memory);
    this.#buffer.maxListBytes = settings.fill?.maxBytes;
  }

  get downSince(): number | undefined {
    return this.#health.downSince;
  }

  get hasUnrecordedAttempts(): boolean {
    return !this.#unrecorded.isEmpty;
  }

  setTime(now: number, monotonicMs: number): void {
    this.#now = now;
    this.#monotonicMs = monotonicMs;
  }

  /**
   * Offers deliveries that admit has just committed. Returns a ticket for `isStillBuffered`: the value that the
   * buffer's `firstAttemptsRemoved` will reach once the last of them has left it.
   */
  offer(dues: DueDelivery[]): number {
    const buffer = this.#buffer;
    if (buffer.isEmpty) this.#lastProgressAt = this.#now;
    const depth = this.#depth();
    let ticket = 0;
    for (const due of dues) {
      if (buffer.offer(due, depth, this.#now)) ticket = buffer.firstAttemptsRemoved + buffer.firstAttempts.length;
    }
    // Deliveries that wait to fill a batch are not behind, so admission must not wait for them.
    return this.#settings.fill ? 0 : ticket;
  }

  /** Whether any delivery of that offer still waits in memory. */
  isStillBuffered(ticket: number): boolean {
    return this.#buffer.firstAttemptsRemoved < ticket;
  }

  /** The store has new due deliveries. */
  onNewWork(): void {
    this.#buffer.expectMore();
  }

  /** A sender waits for a new delivery, which must pass whatever has been read ahead. */
  onAwaitedWork(): void {
    this.#hasAwaitedWork = true;
  }

  /** Deliveries have changed in the store, so none may start until it has been read again. */
  invalidate(): void {
    this.#buffer.discard();
  }

  /** Like `invalidate`, and also withdraws the attempts that have started but have not yet been sent. */
  withdraw(): void {
    this.#buffer.discard();
    this.#minSendableEpoch = this.#buffer.epoch;
  }

  /**
   * Reads the store again, in case a signal was lost. While a large request is being loaded the buffer is kept:
   * discarding it would withdraw that attempt, and regular polls could then keep it from ever being sent.
   */
  poll(): void {
    if (this.#isLoadingRequest) this.onNewWork();
    else this.invalidate();
  }

  settingsChanged(settings: LaneSettings): void {
    this.#settings = settings;
    this.#buffer.maxListBytes = settings.fill?.maxBytes;
    this.#health.probeSoon();
    this.withdraw();
  }

  stop(): void {
    this.#phase = "stopped";
    this.withdraw();
  }

  /** Starts every batch that may start now. The driver must carry out the whole plan. */
  plan(): Plan {
    const plan: Plan = { start: [], read: false, wakeAt: NEVER };
    if (this.#phase === "stopped" || this.#settings.destination.paused) return plan;
    const buffer = this.#buffer;
    const now = this.#now;

    const wait = this.#startBatches(plan);
    if (this.#hasAwaitedWork) this.#makeWayForAwaited();
    // The minimum keeps a clock that was set back from extending the buffer's life.
    this.#lastProgressAt = Math.min(this.#lastProgressAt, now);
    const expiresAt = this.#lastProgressAt + READ_AHEAD_TTL_MS;
    if (wait === "long" && expiresAt <= now) {
      this.#extraDepth = 0;
      buffer.discard();
    }

    const { probeAt } = this.#health;
    plan.read = !buffer.isReading && (probeAt <= now || buffer.needsRefill(this.#depth(), now));
    plan.wakeAt = Math.min(
      plan.wakeAt,
      buffer.nextDueAfter(now),
      probeAt > now ? probeAt : NEVER,
      !buffer.isEmpty && expiresAt > now ? expiresAt : NEVER,
    );
    return plan;
  }

  /** What to read from the store, if anything. The driver answers with `pageRead`, `probeRead` or `readFailed`. */
  beginRead(): { page: PageRequest } | { probe: ProbeRequest } | undefined {
    const buffer = this.#buffer;
    const now = this.#now;
    const depth = this.#depth();
    if (buffer.needsRefill(depth, now)) return { page: buffer.beginRefill(depth, this.#unrecorded.ids(), now) };
    return this.#health.probeAt <= now ? { probe: buffer.beginProbe(this.#unrecorded.ids(), now) } : undefined;
  }

  pageRead(page: DuePage): void {
    this.#buffer.endRefill(page);
    this.#lastProgressAt = this.#now;
    if (this.#phase !== "new") return;
    this.#phase = "running";
    if (page.downSince !== null) this.#health.markDown(page.downSince);
    this.#throttle.resumeAfter(page.lastAttemptAt);
    // The size of the previous owner's last batch is unknown, so it counts as a whole second's worth.
    if (this.#hasRateWindow()) this.#rateWindow.add(page.lastAttemptAt, Number.POSITIVE_INFINITY);
  }

  probeRead(probe: DueDelivery | undefined): void {
    this.#buffer.endProbe(probe);
    this.#lastProgressAt = this.#now;
    if (this.#health.downSince !== undefined) this.#health.probed();
  }

  readFailed(): void {
    this.#buffer.failRead();
  }

  /** The driver has finished loading the batch's request. False if the batch is out of date and must be withdrawn. */
  requestLoaded(batch: Batch): boolean {
    this.#isLoadingRequest = false;
    this.#lastProgressAt = this.#now;
    return batch.epoch === this.#buffer.epoch;
  }

  /** Asked just before sending, because a batch can wait a long time for a decoding thread. */
  maySend(batch: Batch): boolean {
    return batch.epoch >= this.#minSendableEpoch;
  }

  /** The delivery was not sent. It is still due, and must be read again ahead of the deliveries behind it. */
  attemptWithdrawn(due: DueDelivery): void {
    this.#unrecorded.remove(due);
    this.#buffer.discard();
  }

  /** Returns the change in the destination's health that this attempt has caused, if any. */
  attemptEnded(batch: Batch, due: DueDelivery, outcome: Outcome, durationMs: number): "down" | "recovered" | undefined {
    const { destination, maxBatch } = this.#settings;
    // A live event waits behind whatever is buffered of a bulk replay, so the buffer holds about a second's work.
    const startsPerTtl = (this.#throttle.concurrency(destination) * maxBatch * READ_AHEAD_TTL_MS) / durationMs;
    const deeper = Math.min(this.#extraDepth + 1, Math.floor(startsPerTtl), MAX_EXTRA_DEPTH);
    this.#extraDepth = durationMs < QUICK_ATTEMPT_MS ? deeper : this.#extraDepth >> 1;
    // A batch is one call of the sink, so it widens the throttle's window once, and counts as one failure.
    const isSameCall = batch === this.#lastEndedBatch;
    this.#lastEndedBatch = batch;
    if (!isSameCall || outcome.status !== "delivered")
      this.#throttle.ended(destination, batch.throttleGeneration, outcome);

    const change = this.#health.observe(due, outcome, this.#now, isSameCall);
    if (change === "recovered") this.#throttle.rampUp();
    // One event that hangs must not cost the others their sockets, so silence counts only once the receiver is down.
    const answered = wasAnswered(outcome);
    if (answered || this.#health.downSince !== undefined) this.#share.setAnswers(answered);
    return change;
  }

  /** The batch was skipped or withdrawn, so it gives back its turn under the rate limit. */
  nothingSent(batch: Batch): void {
    // A probe that was skipped has learnt nothing, so another follows at once.
    if (batch.isRetry) this.#health.probeSoon();
    if (batch !== this.#lastBatch) return;
    this.#throttle.undoLastStart();
    if (this.#hasRateWindow()) this.#rateWindow.undoLast();
  }

  /** Frees the batch's slot. Only a FIFO line has to wait until the results are recorded. */
  batchEnded(batch: Batch): void {
    this.#batchesInFlight--;
    if (batch.isRetry) this.#retryBatchesInFlight--;
    this.#share.release(batch.bytes);
  }

  /** `next` is the step that the store applied to the delivery, or undefined if it applied none. */
  recorded(batch: Batch, due: DueDelivery, next: NextStep | { status: "skipped" } | undefined): void {
    this.#unrecorded.remove(due);
    // Under FIFO, recording a result may have made the next delivery of the line due.
    const mayHavePromoted = due.delivery.orderKey !== null || this.#settings.destination.ordering === "fifo";
    // Reads have left this delivery out. If the store changed meanwhile, they may have missed a replay of it.
    const mayHaveChanged = next === undefined || batch.epoch !== this.#buffer.epoch;
    if (mayHavePromoted || mayHaveChanged) this.#buffer.expectMore();
    else if (next.status === "retrying") this.#buffer.expectRetry(next.scheduledAt);
  }

  /**
   * Empties the buffer, so that the next read returns the awaited delivery first. A read or a load that is under way is
   * allowed to finish, or a stream of awaited deliveries could keep anything from starting.
   */
  #makeWayForAwaited(): void {
    if (this.#buffer.isReading || this.#isLoadingRequest) return;
    this.#hasAwaitedWork = false;
    if (this.#buffer.firstAttempts.some(({ delivery }) => delivery.priority !== PRIORITY.awaited))
      this.#buffer.discard();
  }

  /** Adds batches to the plan until something stops it, and says how long the buffered deliveries may now wait. */
  #startBatches(plan: Plan): "none" | "short" | "long" {
    const { destination } = this.#settings;
    while (!this.#buffer.isEmpty) {
      if (this.#isLoadingRequest) return "short";
      if (this.#batchesInFlight >= this.#throttle.concurrency(destination) || this.#unrecorded.isFull) return "long";
      const count = this.#batchRoom();
      const startAt = Math.max(
        this.#throttle.nextStartAt(destination, this.#now),
        count > 0 ? 0 : this.#rateWindow.nextRoomAt,
      );
      if (startAt > this.#now) {
        plan.wakeAt = startAt;
        return "short";
      }
      const next = this.#nextBatch(count);
      if (!next) return "long";
      const { deliveries, isFull } = next;
      const bytes = deliveries.reduce(addSize, 0);
      const fillWaitMs = isFull ? 0 : this.#fillWaitMs(deliveries, bytes);
      if (fillWaitMs > 0) {
        plan.wakeAt = this.#now + Math.ceil(fillWaitMs);
        return "short";
      }
      const answer = this.#share.acquire(deliveries.length, bytes);
      if (answer !== "acquired") return answer === "busy" ? "short" : "long";
      const batch = this.#start(deliveries, bytes);
      plan.start.push(batch);
      if (this.#settings.fill?.waitMs && !isFull && !batch.isRetry) this.#noteLeftOut();
    }
    return "none";
  }

  #hasRateWindow(): boolean {
    return this.#settings.maxBatch > 1 && this.#settings.destination.rateLimitPerSecond !== null;
  }

  /** How many deliveries the next batch may hold. The rate limit counts deliveries, and not batches. */
  #batchRoom(): number {
    const { destination, maxBatch } = this.#settings;
    if (!this.#hasRateWindow()) return maxBatch;
    return Math.min(maxBatch, this.#rateWindow.room(destination.rateLimitPerSecond as number, this.#now));
  }

  #nextBatch(count: number): Gathered | undefined {
    const { retries, firstAttempts } = this.#buffer;
    const { isFree } = this.#unrecorded;
    const bounds = { count, bytes: this.#settings.fill?.maxBytes ?? MAX_BATCH_BYTES };
    return (
      (retries.length > 0 && this.#isTurnOfRetry() && gather(retries, isFree, bounds)) ||
      gather(firstAttempts, isFree, bounds)
    );
  }

  /** How much longer a batch that is not full waits for more deliveries. */
  #fillWaitMs(deliveries: DueDelivery[], bytes: number): number {
    const { fill, destination } = this.#settings;
    // Retries have waited already. Under FIFO, the rest of each line cannot fall due until its head has been sent.
    if (!fill || deliveries[0]?.delivery.status === "retrying" || destination.ordering === "fifo") return 0;
    // Other lanes need the buffer too, so a batch that holds half of what this lane may have is sent as it is.
    if (bytes > this.#share.memory.availableBytes) return 0;
    this.#fillingSinceMs ??= this.#monotonicMs;
    let waitMs = this.#fillingSinceMs + fill.waitMs - this.#monotonicMs;
    for (const { delivery, timing } of deliveries) {
      if (!timing) continue;
      if (this.#leftOut.has(delivery.id)) return 0;
      waitMs = Math.min(waitMs, latestWaitOf(delivery.eventId, timing) - this.#now);
    }
    return waitMs;
  }

  /**
   * A batch takes one rank of a key, so each further rank would otherwise wait for a whole batch of its own. The buffer
   * is read again, because the store has skipped most of those ranks since they were buffered.
   */
  #noteLeftOut(): void {
    const leftOut = this.#buffer.firstAttempts.filter(({ timing }) => timing);
    this.#leftOut = new Set(leftOut.map(({ delivery }) => delivery.id));
    if (leftOut.length > 0) this.#buffer.discard();
  }

  /** While first attempts wait, retries get at most half of the slots. With a single slot, the two kinds alternate. */
  #isTurnOfRetry(): boolean {
    if (!this.#buffer.hasFirstAttemptsWaiting(this.#now)) return true;
    const half = Math.min(this.#throttle.concurrency(this.#settings.destination), this.#share.socketLimit()) >> 1;
    return half > 0 ? this.#retryBatchesInFlight < half : !this.#lastWasRetry;
  }

  #start(deliveries: DueDelivery[], bytes: number): Batch {
    const { destination } = this.#settings;
    const first = deliveries[0] as DueDelivery;
    const isRetry = first.delivery.status === "retrying";
    for (const due of deliveries) {
      this.#buffer.remove(due);
      this.#unrecorded.add(due);
    }
    this.#batchesInFlight++;
    if (isRetry) this.#retryBatchesInFlight++;
    this.#lastWasRetry = isRetry;
    this.#isLoadingRequest = first.request === undefined;
    this.#lastProgressAt = this.#now;
    if (!isRetry) this.#fillingSinceMs = undefined;
    if (this.#hasRateWindow()) this.#rateWindow.add(this.#now, deliveries.length);
    const throttleGeneration = this.#throttle.started(destination, this.#now, deliveries.length);
    this.#lastBatch = { destination, deliveries, bytes, isRetry, epoch: this.#buffer.epoch, throttleGeneration };
    return this.#lastBatch;
  }

  /** How many deliveries of each kind to keep in the buffer. */
  #depth(): number {
    const { destination, maxBatch, fill } = this.#settings;
    if (destination.paused) return 0;
    // The buffer is refilled once it is half empty, so this depth keeps a whole batch in it.
    if (fill) return 2 * Math.min(maxBatch, Math.ceil(destination.rateLimitPerSecond ?? maxBatch));
    const unused = this.#throttle.concurrency(destination) - this.#batchesInFlight;
    const freeSlots = unused > 0 ? Math.min(unused, this.#share.spareSockets()) : 0;
    // An idle lane reads even when no socket is free. Otherwise other lanes would take each freed socket during its read.
    const depth = Math.max(freeSlots, this.#batchesInFlight === 0 ? 1 : 0) * maxBatch + this.#extraDepth;
    return Math.min(depth, Math.ceil(destination.rateLimitPerSecond ?? depth));
  }
}

function addSize(bytes: number, { sizeBytes }: DueDelivery): number {
  return bytes + sizeBytes;
}
