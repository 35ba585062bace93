import type { Lane, Lease } from "../coordination/ownership.ts";
import type { Signals } from "../coordination/signals.ts";
import type { Skip } from "../model/delivery.ts";
import { PRIORITY } from "../model/delivery.ts";
import type { DueDelivery } from "../model/due-delivery.ts";
import type { DestinationId, WorkspaceId } from "../model/ids.ts";
import type { HandlerAnswers } from "../responding/handler-answers.ts";
import { Alarm } from "../runtime/alarm.ts";
import { BackgroundLoop, backoffMs, type Next } from "../runtime/background-loop.ts";
import type { Clock } from "../runtime/clock.ts";
import { messageOf } from "../runtime/log.ts";
import type { Catalog } from "../settings/catalog.ts";
import { DamagedPackError } from "../store/errors.ts";
import type { Store } from "../store/store.ts";
import { type AttemptDeps, type Attempted, batchingOf, runAttempts } from "./attempt.ts";
import type { ReadEvents } from "./export-lines.ts";
import type { NodeResources } from "./node-resources.ts";
import { nextRecordingTick } from "./recording-tick.ts";
import { Recovery } from "./recovery.ts";
import { RetryClockCheck } from "./retry-clock-check.ts";
import { type Batch, type LaneSettings, Scheduler } from "./scheduler/scheduler.ts";
import { TimingGate } from "./timing-gate.ts";
import { waitResultOf } from "./wait-result.ts";

const SKIPPED = { status: "skipped" } as const;

type LaneStore = Pick<Store, "queue" | "events">;

export type LaneDeps = AttemptDeps & {
  store: { forWorkspace(id: WorkspaceId): LaneStore };
  catalog: Pick<Catalog, "require" | "refresh" | "version">;
  signals: Pick<Signals, "emitHere">;
  handlerAnswers: Pick<HandlerAnswers, "settle">;
  clock: Clock;
};

/**
 * Delivers to one destination. The `Scheduler` makes every decision, and this class is its driver: it reads the store,
 * runs attempts, records results and sets timers. A destination has one lane in the whole cluster, so its order,
 * concurrency and rate need no coordination.
 */
export class DeliveryLane implements Lane {
  readonly #deps: LaneDeps;
  readonly #store: LaneStore;
  readonly #id: DestinationId;
  readonly #lease: Lease;
  readonly #scheduler: Scheduler;
  readonly #reader: BackgroundLoop;
  readonly #reorderer: BackgroundLoop;
  readonly #recovery: Recovery;
  readonly #retryClockCheck: RetryClockCheck;
  readonly #gate: TimingGate;
  readonly #alarm: Alarm;
  readonly #abort = new AbortController();
  /** The offers whose deliveries are still buffered, oldest first. */
  readonly #offers: { ticket: number; resolve(): void }[] = [];
  /** Ends the backoff of each batch that has sent nothing yet, so that a stop does not wait for it. */
  readonly #sleepers = new Set<() => void>();
  #isStepQueued = false;
  #onAllRecorded: (() => void) | undefined;
  #stopped: Promise<void> | undefined;

  constructor(deps: LaneDeps, id: DestinationId, lease: Lease, resources: NodeResources) {
    this.#deps = deps;
    this.#id = id;
    this.#lease = lease;
    const settings = this.#currentSettings();
    const { workspaceId } = settings.destination;
    const store = deps.store.forWorkspace(workspaceId);
    this.#store = store;
    this.#scheduler = new Scheduler(settings, resources.shareFor({ workspaceId, ownerId: id }, this.#step));
    this.#reader = new BackgroundLoop(`Reading deliveries of destination ${id}`, deps, () => this.#read());
    this.#reorderer = new BackgroundLoop(`Reordering deliveries of destination ${id}`, deps, async () => {
      const hasMore = await store.queue.reorder(id);
      this.onNewWork();
      return hasMore ? "again" : "idle";
    });
    this.#recovery = new Recovery({ store, clock: deps.clock, log: deps.log }, id, lease.fence, () => this.onNewWork());
    this.#retryClockCheck = new RetryClockCheck(deps.clock, () => deps.signals.emitHere("misscheduled", id));
    this.#gate = new TimingGate({ store, catalog: deps.catalog, clock: deps.clock }, id, lease.fence);
    this.#alarm = new Alarm(deps.clock, this.#step);
  }

  /** Returns a promise if some of the deliveries have to wait in the buffer. It resolves once they have all left it. */
  offer(dues: DueDelivery[]): Promise<void> | undefined {
    this.#tellTime();
    const ticket = this.#scheduler.offer(dues);
    if (dues.some(isDelayed)) this.#retryClockCheck.recorded(this.#deps.clock.now());
    this.#step();
    if (!this.#scheduler.isStillBuffered(ticket)) return undefined;
    return new Promise((resolve) => this.#offers.push({ ticket, resolve }));
  }

  onNewWork(): void {
    this.#scheduler.onNewWork();
    this.#step();
  }

  onAwaitedWork(): void {
    this.#scheduler.onAwaitedWork();
    this.#step();
  }

  invalidate(): void {
    this.#scheduler.invalidate();
    this.#step();
  }

  withdraw(): void {
    this.#scheduler.withdraw();
    this.#step();
  }

  poll(): void {
    this.#scheduler.poll();
    this.#step();
  }

  settingsChanged(): void {
    this.#scheduler.settingsChanged(this.#currentSettings());
    this.#step();
  }

  /** Finishes a change of ordering in the background, even while the destination is paused. */
  reorder(): void {
    this.#reorderer.wake();
  }

  /** Sends nothing more, and resolves once the attempts in flight are recorded. */
  stop(): Promise<void> {
    this.#stopped ??= this.#drain();
    return this.#stopped;
  }

  /** Like `stop`, but aborts the attempts in flight and records nothing more. The next owner repeats those attempts. */
  abort(): Promise<void> {
    this.#abort.abort();
    return this.stop();
  }

  async #drain(): Promise<void> {
    this.#scheduler.stop();
    this.#alarm.clear();
    for (const wake of this.#sleepers) wake();
    this.#step();
    await Promise.all([this.#reader.stop(), this.#recovery.stop(), this.#reorderer.stop()]);
    if (this.#scheduler.hasUnrecordedAttempts) await new Promise<void>((resolve) => (this.#onAllRecorded = resolve));
    this.#retryClockCheck.stop();
    this.#deps.sinks.close(this.#id);
  }

  #currentSettings(): LaneSettings {
    const destination = this.#deps.catalog.require("destination", this.#id);
    return { destination, ...batchingOf(destination) };
  }

  readonly #readEvents: ReadEvents = (ids) => this.#store.events.get(ids);

  #tellTime(): void {
    const { clock } = this.#deps;
    this.#scheduler.setTime(clock.now(), clock.monotonicMs());
  }

  /** Asks the scheduler what to do, and does it. */
  readonly #step = (): void => {
    const scheduler = this.#scheduler;
    if (this.#lease.isValid()) {
      this.#tellTime();
      const { start, read, wakeAt } = scheduler.plan();
      for (const batch of start) void this.#run(batch);
      if (read) this.#reader.wake();
      if (wakeAt !== Number.POSITIVE_INFINITY) this.#alarm.ringBy(wakeAt);
    }
    while (this.#offers[0] && !scheduler.isStillBuffered(this.#offers[0].ticket)) this.#offers.shift()?.resolve();
    if (!scheduler.hasUnrecordedAttempts) this.#onAllRecorded?.();
  };

  /** Slots that come free in one event loop iteration are filled together, after the lanes that waited for capacity. */
  #stepSoon(): void {
    if (this.#isStepQueued) return;
    this.#isStepQueued = true;
    setImmediate(() => {
      this.#isStepQueued = false;
      this.#step();
    });
  }

  async #read(): Promise<Next> {
    const scheduler = this.#scheduler;
    const { queue } = this.#store;
    this.#tellTime();
    const read = scheduler.beginRead();
    try {
      if (read && "page" in read) {
        const page = await queue.due({ destinationId: this.#id, ...read.page });
        if (this.#needsNewerSettings(page.firstAttempts) || this.#needsNewerSettings(page.retries))
          await this.#deps.catalog.refresh();
        if (page.needsReorder) this.reorder();
        this.#tellTime();
        scheduler.pageRead(page);
      } else if (read) {
        const probe = await queue.probe(this.#id, read.probe.after, read.probe.except, read.probe.now);
        if (probe && this.#needsNewerSettings([probe])) await this.#deps.catalog.refresh();
        this.#tellTime();
        scheduler.probeRead(probe);
      }
    } catch (error) {
      scheduler.readFailed();
      throw error;
    }
    this.#step();
    return "idle";
  }

  /** Another node may have only just created a delivery's source, or changed what its route sends. */
  #needsNewerSettings(dues: DueDelivery[]): boolean {
    return dues.some(({ settingsVersion }) => settingsVersion > this.#deps.catalog.version);
  }

  async #run(batch: Batch): Promise<void> {
    const scheduler = this.#scheduler;
    const { destination } = batch;
    let { deliveries } = batch;
    const control = {
      signal: this.#abort.signal,
      maySend: () => scheduler.maySend(batch) && this.#lease.isValid() && !deliveries.some(this.#gate.isExpired),
      readEvents: this.#readEvents,
    };
    const first = deliveries[0] as DueDelivery;
    const isReady = first.request !== undefined || (await this.#loadRequest(batch, first));
    if (isReady && deliveries.some(this.#gate.mustCheck)) deliveries = await this.#passGate(batch);
    const results =
      isReady && deliveries.length > 0
        ? await this.#retryUntilStopped(() => runAttempts(this.#deps, destination, deliveries, control), this.#sleepers)
        : undefined;

    this.#tellTime();
    let hasAttempts = false;
    for (let at = 0; at < deliveries.length; at++) {
      const due = deliveries[at] as DueDelivery;
      const result = results?.[at];
      due.request = undefined;
      if (!result || control.signal.aborted) scheduler.attemptWithdrawn(due);
      else if ("skipReason" in result) void this.#skip(batch, due, result);
      else {
        hasAttempts = true;
        void this.#record(batch, due, result);
      }
    }
    if (!hasAttempts) scheduler.nothingSent(batch);
    scheduler.batchEnded(batch);
    this.#stepSoon();
  }

  /** Returns the deliveries that the timing rules let through, and finishes with the others. */
  async #passGate(batch: Batch): Promise<DueDelivery[]> {
    const passages = await Promise.all(
      batch.deliveries.map((due) => this.#retryUntilStopped(() => this.#gate.check(due))),
    );
    return batch.deliveries.filter((due, at) => {
      const passage = passages[at];
      if (passage === "send") return true;
      due.request = undefined;
      if (passage === undefined) this.#scheduler.attemptWithdrawn(due);
      else if (passage === "gone") this.#scheduler.recorded(batch, due, undefined);
      else void this.#skip(batch, due, passage);
      return false;
    });
  }

  async #loadRequest(batch: Batch, due: DueDelivery): Promise<boolean> {
    const { eventId } = due.delivery;
    const requests = await this.#retryUntilStopped(() =>
      this.#store.events.requests([eventId]).catch((error): undefined => {
        if (!(error instanceof DamagedPackError)) throw error;
        due.damage = error.message;
      }),
    );
    due.request = requests?.get(eventId);
    this.#tellTime();
    const isCurrent = this.#scheduler.requestLoaded(batch);
    this.#stepSoon();
    return isCurrent && (due.request ?? due.damage) !== undefined && this.#lease.isValid();
  }

  async #record(batch: Batch, due: DueDelivery, result: Attempted): Promise<void> {
    const scheduler = this.#scheduler;
    const { destinationId, attempt, responseBody, outcome } = result;
    const next = this.#gate.limit(due, result.next);
    this.#answerSender(batch, due, result);
    const change = scheduler.attemptEnded(batch, due, outcome, attempt.durationMs);
    if (change === "down") this.#deps.log.warn({ destinationId }, "A destination is down");
    if (change === "recovered") this.#deps.log.info({ destinationId }, "A destination has recovered");
    const { downSince } = scheduler;
    this.#deps.meter.attempted(batch.destination, due, result);
    this.#deps.tracer?.attempted(batch.destination, due, result);

    if (next.status === "delivered" && due.delivery.orderKey === null && change !== "recovered")
      await nextRecordingTick();
    const applied = await this.#retryUntilStopped(() =>
      this.#store.queue.record({ destinationId, attempt, next, responseBody, downSince, fence: this.#lease.fence }),
    );
    if (applied && next.status === "retrying") this.#retryClockCheck.recorded(attempt.startedAt + attempt.durationMs);
    if (change === "recovered") this.#recovery.begin();
    scheduler.recorded(batch, due, applied ? next : undefined);
    this.#stepSoon();
  }

  async #skip(batch: Batch, due: DueDelivery, skip: Skip): Promise<void> {
    this.#answerSender(batch, due, skip);
    const { id, cycle } = due.delivery;
    const request = { ...skip, id, cycle, destinationId: this.#id, fence: this.#lease.fence };
    const applied = await this.#retryUntilStopped(() =>
      this.#store.queue.skip({ ...request, now: this.#deps.clock.now() }),
    );
    this.#scheduler.recorded(batch, due, applied ? SKIPPED : undefined);
    this.#stepSoon();
  }

  /** A waiting sender is answered before the result is recorded, since a lost record only repeats the attempt. */
  #answerSender({ destination }: Batch, { delivery }: DueDelivery, ended: Attempted | Skip): void {
    if (delivery.priority !== PRIORITY.awaited) return;
    this.#deps.handlerAnswers.settle(destination.workspaceId, delivery.eventId, waitResultOf(ended));
  }

  /** Retries a call that needs the store, with exponential backoff. Undefined if the lane stopped before it worked. */
  async #retryUntilStopped<Result>(
    call: () => Promise<Result>,
    sleepers?: Set<() => void>,
  ): Promise<Result | undefined> {
    const { clock, log } = this.#deps;
    for (let failures = 1; !this.#abort.signal.aborted; failures++) {
      try {
        return await call();
      } catch (error) {
        if (this.#stopped) break;
        log.debug({ destinationId: this.#id, cause: messageOf(error) }, "A delivery is waiting for the store");
        await new Promise<void>((resolve) => {
          const wake = (): void => {
            cancelTimer();
            sleepers?.delete(wake);
            resolve();
          };
          const cancelTimer = clock.after(backoffMs(failures), wake);
          sleepers?.add(wake);
        });
      }
    }
    return undefined;
  }
}

function isDelayed({ delivery }: DueDelivery): boolean {
  return delivery.notBefore !== null;
}
