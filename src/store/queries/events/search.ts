// Both searches return only candidates: the store cannot unseal, so the caller must check them again with their
// credentials masked. Each works until its page is full or its time is up, and returns how far it got.
import type { EventFilter, SearchPage, StoredEvent, StoredRequest } from "../../../model/event.ts";
import { type EventId, idFloor } from "../../../model/ids.ts";
import { viewOf } from "../../../model/stored-request.ts";
import type { DecodeLimit } from "../../../requests/request.ts";
import { takeBytes } from "../../../runtime/collections.ts";
import { mayHoldAll } from "../../../search/bloom-filter.ts";
import { eventMatches, requestMatches, searchPattern } from "../../../search/search.ts";
import { TermSet } from "../../../search/terms.ts";
import { undefinedIfDamaged } from "../../errors.ts";
import { scan } from "../../query.ts";
import type { Session } from "../../session.ts";
import { packsOf } from "../packs/prepare.ts";
import { openPack, readRequests } from "../packs/read.ts";
import { listEvents } from "./events.ts";

export interface Search {
  text: string;
  /** Only events before this id are looked at. */
  cursor: string | undefined;
  limit: number;
  budgetMs: number;
  /** A larger body, plain or once decompressed, is not decoded here. Its event is returned as a candidate. */
  maxDecodedBytes: number;
}

const EVENTS_AT_ONCE = 200;
const BYTES_AT_ONCE = 1024 * 1024;
const FILTERS_AT_ONCE = 200;

/** Reads every event, newest first, so it finds any substring. It also stops after `maxEvents`. */
export const scanEvents = scan(
  async (
    session,
    filter: EventFilter,
    wanted: Search,
    maxEvents: number = Infinity,
  ): Promise<SearchPage & { examined: number }> => {
    const pattern = searchPattern(wanted.text);
    const deadline = performance.now() + wanted.budgetMs;
    const events: StoredEvent[] = [];
    let cursor = wanted.cursor;
    for (let examined = 0; ; ) {
      const page = await listEvents(session, filter, { order: "desc", cursor, limit: EVENTS_AT_ONCE });
      if (page.length === 0) return { events, cursor: null, examined };
      const taken = takeBytes(page, BYTES_AT_ONCE, ({ sizeBytes }) => sizeBytes);
      const isTooLarge = ({ sizeBytes }: StoredEvent): boolean => sizeBytes > wanted.maxDecodedBytes;
      const ids = taken.filter((event) => !isTooLarge(event)).map(({ id }) => id);
      const reading = readRequests(session, ids, { mayStopEarly: true });
      // What was found before a damaged pack is returned first. The next call then meets the error.
      const read = await (examined > 0 ? reading.catch(undefinedIfDamaged) : reading);
      if (!read) return { events, cursor: cursor as string, examined };
      for (const event of taken) {
        if (event.id === ids[read.readCount]) break;
        const request = read.requests.get(event.id);
        if (isTooLarge(event) || eventMatches(pattern, event) || (request && mayMatch(pattern, request, wanted)))
          events.push(event);
        cursor = event.id;
        if (++examined === maxEvents || events.length === wanted.limit || performance.now() > deadline)
          return { events, cursor, examined };
      }
    }
  },
);

/**
 * Opens only the packs whose Bloom filter has every term of the text, newest first. That finds the packed events which
 * hold the text as whole words, and can miss any other. A damaged pack is left for `scanEvents` to report.
 */
export const searchPacks = scan(async (session, filter: EventFilter, wanted: Search): Promise<SearchPage> => {
  const { hashes } = new TermSet().addText(wanted.text);
  const pattern = searchPattern(wanted.text);
  const deadline = performance.now() + wanted.budgetMs;
  const events: StoredEvent[] = [];
  if (hashes.length === 0 || wanted.cursor === undefined) return { events, cursor: null };
  session.keepToIndexOrder();

  let cursor = wanted.cursor as EventId;
  const packs = packsOf(session, filter.workspaceId).select("filter");
  const inTime = packs.where("lastId", ">=", idFloor<EventId>(filter.since ?? 0)).orderBy("lastId", "desc");
  // The cursor may lie inside a pack.
  let page = await packs.where("lastId", ">=", cursor).orderBy("lastId").limit(1).execute();
  do {
    for (const pack of page.filter(({ firstId }) => firstId < cursor)) {
      const isInTime = filter.until === undefined || pack.firstId < idFloor(filter.until);
      const mayHold = isInTime && mayHoldAll(pack.filter, hashes);
      for (const request of mayHold ? await requestsIn(session, pack.id, filter) : []) {
        if (request.id >= cursor || !mayMatch(pattern, request, wanted)) continue;
        events.push(...(await listEvents(session, { ...filter, id: request.id }, { order: "desc", limit: 1 })));
        if (events.length === wanted.limit || performance.now() > deadline) return { events, cursor: request.id };
      }
      cursor = pack.firstId;
      if (performance.now() > deadline) return { events, cursor };
    }
    page = await inTime.where("lastId", "<", cursor).limit(FILTERS_AT_ONCE).execute();
  } while (page.length > 0);
  return { events, cursor: null };
});

/**
 * The pack's requests from the filter's sources, newest first. Other sources' requests are never matched, so that a key
 * limited to some sources learns nothing of them from a cursor or from the time taken.
 */
async function requestsIn(session: Session, packId: string, { sourceIds }: EventFilter): Promise<StoredRequest[]> {
  const opened = await openPack(session, packId).catch(undefinedIfDamaged);
  const requests = [...(opened?.requests.values() ?? [])].reverse();
  if (!sourceIds) return requests;
  const wanted = new Set<string | undefined>(sourceIds);
  const events = await session.get(
    "events",
    requests.map(({ id }) => id),
    ["sourceId"],
  );
  return requests.filter(({ id }) => wanted.has(events.get(id)?.sourceId));
}

function mayMatch(pattern: RegExp, request: StoredRequest, { maxDecodedBytes }: Search): boolean {
  if (request.body.length > maxDecodedBytes) return true;
  const limit: DecodeLimit = { maxBytes: maxDecodedBytes };
  return requestMatches(pattern, viewOf(request, limit)) || limit.reached === true;
}
