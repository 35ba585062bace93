import type { Fence } from "../../../coordination/partition.ts";
import type { Delivery } from "../../../model/delivery.ts";
import type { DeliveryId, DestinationId } from "../../../model/ids.ts";
import type { Session } from "../../session.ts";
import { DeliveryChanges } from "./delivery-changes.ts";
import { checkFences } from "./fence.ts";

/**
 * Begins a write for delivery lanes: locks their destinations, reads the deliveries under those locks, and checks the
 * lanes' fencing tokens. The three statements run in this order, and on PostgreSQL they share a round trip.
 */
export function lockLaneDeliveries(
  session: Session,
  ids: DeliveryId[],
  lanes: { destinationId: DestinationId; fence?: Fence }[],
): Promise<[DeliveryChanges, Map<string, Delivery>, Awaited<ReturnType<typeof checkFences>>]> {
  return Promise.all([
    DeliveryChanges.begin(
      session,
      lanes.map(({ destinationId }) => destinationId),
    ),
    session.get("deliveries", ids),
    checkFences(
      session,
      lanes.map(({ fence }) => fence),
    ),
  ]);
}
