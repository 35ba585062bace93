import type { DestinationId } from "../../model/ids.ts";
import type { DestinationStatus } from "../../store/schema.ts";
import type { Context } from "../operation.ts";
import { sharedDestinations } from "../visibility.ts";

/** Each destination's backlog and last results, counting only the deliveries of the caller's sources. */
export async function visibleStates(context: Context, ids: DestinationId[]): Promise<Map<string, DestinationStatus>> {
  const { store, caller } = context;
  const states = await store.stats.destinations(ids);
  for (const id of await sharedDestinations(context, ids)) {
    const state = states.get(id) as DestinationStatus;
    const own = await store.stats.destinationForSources(id, [...(caller.sources ?? [])]);
    states.set(id, { ...state, ...own, failingSince: own.lastError === null ? null : state.failingSince });
  }
  return states;
}
