import type { DestinationId } from "../model/ids.ts";
import { allOf } from "./find.ts";
import type { Context } from "./operation.ts";
import { sharedDestinations } from "./visibility.ts";

export interface CounterOwners {
  /** The workspace, sources or destinations whose counters to add up. */
  ownerIds: string[];
  /** The destinations that are left out, because their counters include sources that the caller cannot see. */
  uncounted: DestinationId[];
}

/** Whose counters describe the named source and destination, or else everything that the caller can see. */
export async function counterOwners(
  context: Context,
  { sourceId, destinationId }: { sourceId?: string; destinationId?: DestinationId } = {},
): Promise<CounterOwners> {
  const { sources, workspace } = context.caller;
  const isNamed = sourceId !== undefined || destinationId !== undefined;
  if (!isNamed && sources === null) return { ownerIds: [workspace.id], uncounted: [] };
  const sourceIds = isNamed ? (sourceId ? [sourceId] : []) : (sources ?? []);
  const destinationIds = isNamed
    ? destinationId
      ? [destinationId]
      : []
    : allOf(context, "destination").map(({ id }) => id);
  const shared = await sharedDestinations(context, destinationIds);
  return { ownerIds: [...sourceIds, ...destinationIds.filter((id) => !shared.has(id))], uncounted: [...shared] };
}
