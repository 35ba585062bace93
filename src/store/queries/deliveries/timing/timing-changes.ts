import { type Delivery, isSettled, type Skip } from "../../../../model/delivery.ts";
import { type DeliveryId, timeOfId } from "../../../../model/ids.ts";
import { type DeliveryTiming, latestWaitOf, type Ranking, timingOf } from "../../../../model/timing/delivery-timing.ts";
import type { TimingPlan } from "../../../../model/timing/rule.ts";
import { isHigher } from "../../../../model/timing/version.ts";
import { distinct } from "../../../../runtime/collections.ts";
import type { TimingKey } from "../../../schema.ts";
import type { Session } from "../../../session.ts";
import type { DeliveryChanges } from "../delivery-changes.ts";
import { TimingKeys } from "./timing-keys.ts";

/** A delivery that this transaction has added or restarted, on a route with timing. */
export interface TimedDelivery {
  delivery: Delivery;
  plan: TimingPlan;
}

/**
 * Applies timing rules to deliveries that have just been queued, in order: sets their waits, and skips those that are
 * outranked. Each changes a fixed number of rows, so any older rival but the key's holder is left to `startRanked`.
 * `alsoRead` are the other deliveries that the transaction has in memory. Call it before `changes.save`.
 */
export async function applyTiming(
  session: Session,
  changes: DeliveryChanges,
  timed: TimedDelivery[],
  now: number,
  alsoRead: Delivery[] = [],
): Promise<void> {
  const keys = await TimingKeys.load(
    session,
    timed.map(({ plan }) => plan.timing),
  );
  const holderIds = keys.all().flatMap(({ deliveryId, firstId }) => (firstId ? [deliveryId, firstId] : deliveryId));
  const deliveries = await session.get("deliveries", distinct(holderIds));
  for (const delivery of [...alsoRead, ...timed.map((one) => one.delivery)]) deliveries.set(delivery.id, delivery);
  const contest = new Contest(changes, keys, deliveries, now);
  for (const { delivery, plan } of timed) contest.enter(delivery, plan);
  await keys.save(session);
}

/** Decides between each new delivery and the holders of its keys. */
class Contest {
  readonly #changes: DeliveryChanges;
  readonly #keys: TimingKeys;
  readonly #deliveries: Map<string, Delivery>;
  readonly #now: number;

  constructor(changes: DeliveryChanges, keys: TimingKeys, deliveries: Map<string, Delivery>, now: number) {
    this.#changes = changes;
    this.#keys = keys;
    this.#deliveries = deliveries;
    this.#now = now;
  }

  enter(delivery: Delivery, plan: TimingPlan): void {
    const now = this.#now;
    const timing = { ...plan.timing };
    this.#raiseRankByVersion(timing);
    const skip =
      this.#keys.outranked(delivery.eventId, timing, "stale") ??
      this.#keys.outranked(delivery.eventId, timing, "debounce");
    if (!skip) {
      const closesAt = timing.debounce ? this.#winDebounce(delivery, timing.debounce, timing, plan) : now;
      if (timing.stale) this.#winStale(delivery, timing.stale, timing, plan);
      const notBefore = Math.max(closesAt, Math.min(timeOfId(delivery.eventId), now) + plan.delayMs);
      if (notBefore > now && !timing.forced) this.#changes.holdUntil(delivery, notBefore, now);
    } else if (!timing.forced) {
      this.#changes.skip(delivery, skip, now);
      if (timing.debounce) this.#prolongBurst(timing.debounce, timing, plan);
    }
    this.#changes.setTiming(delivery, timing);
  }

  /**
   * A re-verified, released or backfilled event may be routed after one that was received later. It then loses the
   * debounce, unless it has the higher version.
   */
  #raiseRankByVersion(timing: DeliveryTiming): void {
    const { debounce, stale } = timing;
    const row = debounce && stale && this.#keys.own(debounce, timing);
    if (!row || !isHigher(row.rank, debounce.rank)) return;
    const rival = timingOf(this.#deliveries.get(row.deliveryId) ?? {})?.stale;
    if (rival?.key === stale.key && isHigher(stale.rank, rival.rank))
      timing.debounce = { key: debounce.key, rank: row.rank };
  }

  /** Supersedes the key's holder and takes its place. Returns the time at which the burst ends, unless another follows. */
  #winDebounce(delivery: Delivery, ranking: Ranking, timing: DeliveryTiming, plan: TimingPlan): number {
    const now = this.#now;
    const own = this.#keys.own(ranking, timing);
    if (own?.deliveryId === delivery.id) {
      // The holder itself is replayed, which starts no new burst.
      if (own.firstId) timing.firstId = own.firstId;
      if (timing.forced) this.#keys.put({ ...own, closesAt: now });
      return Math.min(own.closesAt as number, now + plan.quietMs);
    }

    const openedAt = own && this.#isInBurst(own) ? Math.min(own.openedAt as number, now) : now;
    const skip: Skip = { skipReason: "superseded", supersededBy: delivery.eventId };
    for (const row of this.#keys.below(ranking, timing)) {
      if (isHigher(row.rank, ranking.rank) || this.#keepsItsTurn(row, plan) || !this.#skipHolder(row, skip)) continue;
      if (row !== own) continue;
      timing.firstId = row.firstId ?? row.deliveryId;
      const first = this.#deliveries.get(timing.firstId);
      if (first?.skipReason === "superseded") this.#changes.explainSkip(first, skip);
    }
    const closesAt = timing.forced ? now : Math.min(now + plan.quietMs, openedAt + plan.maxWaitMs);
    this.#keys.take(ranking, timing, delivery, { firstId: timing.firstId ?? null, openedAt, closesAt });
    return closesAt;
  }

  #winStale(delivery: Delivery, ranking: Ranking, timing: DeliveryTiming, plan: TimingPlan): void {
    for (const row of this.#keys.below(ranking, timing)) {
      if (row.deliveryId === delivery.id || !isHigher(ranking.rank, row.rank)) continue;
      if (!this.#sharesBoundedDebounce(row.deliveryId, timing) || !this.#isReleased(row.deliveryId, plan))
        this.#skipHolder(row, { skipReason: "stale", supersededBy: delivery.eventId });
    }
    this.#keys.take(ranking, timing, delivery);
  }

  /** A stale event is not sent, but it is the latest with its key, so the quiet period starts again. */
  #prolongBurst(ranking: Ranking, timing: DeliveryTiming, { quietMs, maxWaitMs }: TimingPlan): void {
    const now = this.#now;
    const row = this.#keys.own(ranking, timing);
    if (!row || !this.#isInBurst(row) || !isHigher(ranking.rank, row.rank)) return;
    const holder = this.#deliveries.get(row.deliveryId) as Delivery;
    // If stale events held the winner until it expired, nothing of the burst would be sent.
    const latest = Math.max(row.closesAt as number, latestWaitOf(holder.eventId, timingOf(holder)));
    const closesAt = Math.min(now + quietMs, Math.min(row.openedAt as number, now) + maxWaitMs, latest);
    this.#keys.put({ ...row, closesAt });
    if (closesAt > (holder.notBefore ?? 0)) this.#changes.holdUntil(holder, closesAt, now);
  }

  #isInBurst({ deliveryId, closesAt }: TimingKey): boolean {
    return this.#deliveries.get(deliveryId)?.status === "queued" && this.#now < (closesAt as number);
  }

  /**
   * Once a burst has ended, its last event gets its first attempt whatever follows. Otherwise a busy key would lose its
   * place in the queue again and again, and `maxSeconds` would not hold.
   */
  #keepsItsTurn(row: TimingKey, plan: TimingPlan): boolean {
    return !this.#isInBurst(row) && this.#isReleased(row.deliveryId, plan);
  }

  /** A paused destination has no queue to lose a place in, so there the latest event always wins. */
  #isReleased(id: DeliveryId, { paused }: TimingPlan): boolean {
    const delivery = this.#deliveries.get(id);
    return delivery?.status === "queued" && !paused && !timingOf(delivery)?.forced;
  }

  #sharesBoundedDebounce(id: DeliveryId, { debounce }: DeliveryTiming): boolean {
    const other = timingOf(this.#deliveries.get(id) ?? {});
    return other?.bounded === true && other.debounce?.key === debounce?.key;
  }

  /** False if the holder was settled already. */
  #skipHolder({ deliveryId }: TimingKey, skip: Skip): boolean {
    const holder = this.#deliveries.get(deliveryId);
    if (!holder || isSettled(holder.status)) return false;
    this.#changes.skip(holder, skip, this.#now);
    return true;
  }
}
