import { needsRequest } from "../filters/filter.ts";
import type { StoredEvent } from "../model/event.ts";
import type { Trigger } from "../model/settings.ts";
import { undefinedIfDamaged } from "../store/errors.ts";
import type { FeedDeps } from "./dependencies.ts";
import { isWantedBy, matches } from "./read.ts";

const ROWS_AT_ONCE = 500;
const MAX_ROWS = 10_000;
const BUDGET_MS = 1000;

export interface UnreadWalk {
  /** Where the walk stopped early. Undefined if it reached the end of the feed. */
  lastId: string | undefined;
  /** How many events of the feed come after `lastId`. */
  unexamined: number;
}

/**
 * Visits the events past `position` that the trigger's consumer would get, oldest first, until `visit` returns false or
 * the budget is spent. Both a trigger's count and the list of its unread events come from here.
 */
export async function walkUnread(
  deps: FeedDeps,
  { sourceId, filter }: Trigger,
  position: number,
  visit: (event: StoredEvent) => boolean,
): Promise<UnreadWalk> {
  const { store } = deps;
  const deadline = performance.now() + BUDGET_MS;
  const isTaken = async (event: StoredEvent): Promise<boolean> => {
    if (!isWantedBy(filter, event)) return false;
    if (!filter || !needsRequest(filter, event)) return true;
    const requests = await store.events.requests([event.id]).catch(undefinedIfDamaged);
    // The consumer cannot get past an event in a damaged pack, so that event counts as unread.
    if (!requests) return true;
    const request = requests.get(event.id);
    return request !== undefined && matches(deps, filter, { event, request });
  };
  let after = position;
  let examined = 0;
  for (;;) {
    const { events, head } = await store.feed.page(sourceId, after, ROWS_AT_ONCE);
    for (const event of events) {
      after = event.feedPosition;
      const goesOn = !(await isTaken(event)) || visit(event);
      if (!goesOn || ++examined === MAX_ROWS || performance.now() > deadline)
        return { lastId: event.id, unexamined: head - after };
    }
    if (events.length < ROWS_AT_ONCE) return { lastId: undefined, unexamined: 0 };
  }
}
