import type { Skip } from "../../../../model/delivery.ts";
import type { EventId } from "../../../../model/ids.ts";
import type { DeliveryTiming } from "../../../../model/timing/delivery-timing.ts";
import { read } from "../../../query.ts";
import { TimingKeys } from "./timing-keys.ts";

/** For a preview: why `skipStale` or `debounce` would skip the event, if it were routed now. */
export const outranked = read(async (session, eventId: EventId, timing: DeliveryTiming): Promise<Skip | undefined> => {
  const keys = await TimingKeys.load(session, [timing]);
  return keys.outranked(eventId, timing, "stale") ?? keys.outranked(eventId, timing, "debounce");
});
