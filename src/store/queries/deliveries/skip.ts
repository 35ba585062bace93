import type { Fence } from "../../../coordination/partition.ts";
import { type Delivery, isOpen, type Skip } from "../../../model/delivery.ts";
import { batch, ROW_BYTES } from "../../query.ts";
import { lockLaneDeliveries } from "./lane-deliveries.ts";

export interface SkipRequest extends Pick<Delivery, "id" | "destinationId" | "cycle">, Skip {
  now: number;
  fence?: Fence;
}

/**
 * Skips deliveries that their lane decided not to send, and returns for each whether it did. It does not if the delivery
 * has been replayed or cancelled since the lane read it. Nothing was sent, so no attempt is recorded.
 */
export const skip = batch(
  async (session, requests: SkipRequest[]): Promise<boolean[]> => {
    const ids = requests.map(({ id }) => id);
    const [changes, deliveries, isLatest] = await lockLaneDeliveries(session, ids, requests);
    const applied = requests.map((request) => {
      const delivery = deliveries.get(request.id);
      if (delivery?.cycle !== request.cycle || !isOpen(delivery.status) || !isLatest(request.fence)) return false;
      changes.skip(delivery, request, request.now);
      return true;
    });
    await changes.save();
    return applied;
  },
  () => ROW_BYTES,
  ({ destinationId }) => ({ ownerId: destinationId }),
);
