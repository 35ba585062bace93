import type { Fence } from "../../../../coordination/partition.ts";
import { type Delivery, isOpen, type Skip } from "../../../../model/delivery.ts";
import { type DeliveryTiming, rankingsOf, timingOf } from "../../../../model/timing/delivery-timing.ts";
import { isHigher } from "../../../../model/timing/version.ts";
import { batch, ROW_BYTES } from "../../../query.ts";
import { lockLaneDeliveries } from "../lane-deliveries.ts";
import { TimingKeys } from "./timing-keys.ts";

export interface StartRequest extends Pick<Delivery, "id" | "destinationId" | "cycle"> {
  now: number;
  fence?: Fence;
}

/**
 * The last check before an attempt under `debounce` or `skipStale`. Returns for each delivery whether it may be sent,
 * and skips it if it is outranked. The start is committed before the attempt, so that a crash cannot hide it from a
 * lower rank.
 */
export const startRanked = batch(
  async (session, requests: StartRequest[]): Promise<boolean[]> => {
    const ids = requests.map(({ id }) => id);
    const [changes, deliveries, isLatest] = await lockLaneDeliveries(session, ids, requests);
    const timings = requests.map(({ id }) => timingOf(deliveries.get(id) ?? {}) ?? {});
    const keys = await TimingKeys.load(session, timings);
    let hasSkips = false;

    const maySend = requests.map(({ id, cycle, now, fence }, at) => {
      const delivery = deliveries.get(id);
      if (delivery?.cycle !== cycle || !isOpen(delivery.status) || !isLatest(fence)) return false;
      const timing = timings[at] as DeliveryTiming;
      const skip = timing.forced ? undefined : skipAtStart(keys, delivery, timing);
      if (skip) {
        changes.skip(delivery, skip, now);
        hasSkips = true;
        return false;
      }
      for (const ranking of rankingsOf(timing)) {
        const row = keys.own(ranking, timing);
        if (row && row.startedRank !== ranking.rank && !isHigher(row.startedRank, ranking.rank))
          keys.put({ ...row, startedRank: ranking.rank });
      }
      return true;
    });

    await keys.save(session);
    if (hasSkips) await changes.save();
    return maySend;
  },
  () => ROW_BYTES,
  ({ destinationId }) => ({ ownerId: destinationId }),
);

function skipAtStart(keys: TimingKeys, { eventId, status }: Delivery, timing: DeliveryTiming): Skip | undefined {
  const stale = keys.outranked(eventId, timing, "stale");
  const superseded = keys.outranked(eventId, timing, "debounce");
  // The last event of an ended burst keeps its first attempt against later bursts, until one of those has started.
  const onlyLaterBursts = superseded && (!stale || (timing.bounded && stale.supersededBy === superseded.supersededBy));
  const isOvertaken = rankingsOf(timing).some((ranking) =>
    keys.above(ranking, timing).some(({ startedRank }) => isHigher(startedRank, ranking.rank)),
  );
  return status === "queued" && onlyLaterBursts && !isOvertaken ? undefined : (stale ?? superseded);
}
