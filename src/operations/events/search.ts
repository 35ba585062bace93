import { setTimeout as sleep } from "node:timers/promises";
import { MEDIUM_BODY_BYTES } from "../../bodies/bodies.ts";
import { searchTask } from "../../bodies/reading-tasks.ts";
import { storedBodyOf } from "../../bodies/stored-body.ts";
import type { EventFilter, EventWithRequest, SearchPage, StoredEvent } from "../../model/event.ts";
import { type DeliveryId, type EventId, ID_PATTERN } from "../../model/ids.ts";
import { formatCursor, MAX_RETURNED, markOf, parseCursor, type SearchCursor } from "../../search/cursor.ts";
import { eventMatches, searchPattern } from "../../search/search.ts";
import { undefinedIfDamaged } from "../../store/errors.ts";
import type { Search } from "../../store/queries/events/search.ts";
import type { Context } from "../operation.ts";

const SEARCH_BUDGET_MS = 2000;
/** A search shares the store's thread for long reads with other lists, so it uses that thread in short slices. */
const SLICE_MS = 100;
/** The first page scans this many of the newest events before it asks the filters, for at most half of its time. */
const NEWEST_SCANNED = 2000;

/**
 * Searches until the page is full or the time is up, so a short page may still have a cursor.
 *
 * The scan is complete but slow. The packs' filters are quick, but find only whole words. So a search returns what the
 * filters find as soon as it has that, and leaves the rest of the scan to later pages.
 */
export async function searchEvents(
  context: Context,
  filter: EventFilter,
  text: string,
  page: { limit: number; cursor?: string },
): Promise<SearchPage> {
  const named = page.cursor === undefined ? await eventNamed(context, filter, text) : undefined;
  if (named) return { events: [named], cursor: null };

  const startedAt = performance.now();
  const search = new PageSearch(context, filter, text, page.limit, parseCursor(page.cursor));
  if (page.cursor === undefined) {
    // The filters can still find events that are older than a damaged pack.
    await search.scan(startedAt + SEARCH_BUDGET_MS / 2, NEWEST_SCANNED).catch(undefinedIfDamaged);
    search.startIndex();
  }
  if (await search.askIndex(startedAt + SEARCH_BUDGET_MS)) return search.page();
  await search.scan(startedAt + SEARCH_BUDGET_MS).catch((error) => {
    // A damaged pack fails only a page that has nothing else to show.
    if (search.page().events.length === 0) throw error;
    undefinedIfDamaged(error);
  });
  return search.page();
}

class PageSearch {
  readonly #context: Context;
  readonly #filter: EventFilter;
  readonly #text: string;
  readonly #limit: number;
  readonly #cursor: SearchCursor;
  readonly #events: StoredEvent[] = [];
  #hasEnded = false;
  #hasAdvanced = false;

  constructor(context: Context, filter: EventFilter, text: string, limit: number, cursor: SearchCursor) {
    this.#context = context;
    this.#filter = filter;
    this.#text = text;
    this.#limit = limit;
    this.#cursor = cursor;
  }

  page(): SearchPage {
    return { events: this.#events, cursor: this.#hasEnded ? null : formatCursor(this.#cursor) };
  }

  async scan(deadline: number, maxEvents = Infinity): Promise<void> {
    const cursor = this.#cursor;
    for (let left = maxEvents; left > 0 && this.#mayGoOn(deadline); ) {
      const found = await this.#context.store.events.scan(this.#filter, this.#slice(cursor.scan), left);
      for (const event of found.events) {
        const isNew = !cursor.returned.delete(markOf(event.id));
        if (isNew && (await this.#take(event, deadline)) === undefined) return;
        cursor.scan = event.id;
      }
      this.#hasAdvanced = true;
      this.#hasEnded = found.cursor === null;
      cursor.scan = found.cursor ?? cursor.scan;
      left -= found.examined;
    }
  }

  startIndex(): void {
    this.#cursor.index = this.#cursor.scan;
  }

  /** Returns whether the filters found anything. */
  async askIndex(deadline: number): Promise<boolean> {
    const cursor = this.#cursor;
    const countBefore = this.#events.length;
    while (cursor.index !== undefined && this.#mayGoOn(deadline)) {
      const slice = this.#slice(cursor.index, MAX_RETURNED - cursor.returned.size);
      const found = slice.limit > 0 ? await this.#context.store.events.searchPacks(this.#filter, slice) : undefined;
      for (const event of found?.events ?? []) {
        const isTaken = await this.#take(event, deadline);
        if (isTaken === undefined) return true;
        if (isTaken) cursor.returned.add(markOf(event.id));
        cursor.index = event.id;
      }
      this.#hasAdvanced = true;
      cursor.index = found?.cursor ?? undefined;
    }
    return this.#events.length > countBefore;
  }

  /** Every page makes some progress, even past its deadline. */
  #mayGoOn(deadline: number): boolean {
    if (this.#hasEnded || this.#events.length === this.#limit) return false;
    return !this.#hasAdvanced || (performance.now() < deadline && !this.#context.signal.aborted);
  }

  #slice(cursor: string | undefined, maxFound = Infinity): Search {
    return {
      text: this.#text,
      cursor,
      limit: Math.min(this.#limit - this.#events.length, maxFound),
      budgetMs: SLICE_MS,
      maxDecodedBytes: Math.min(MEDIUM_BODY_BYTES, this.#context.maxBodyBytes),
    };
  }

  /** Adds a candidate to the page if it really matches, and returns whether it did. Undefined if the time ran out. */
  async #take(event: StoredEvent, deadline: number): Promise<boolean | undefined> {
    const check = (): Promise<boolean> => confirm(this.#context, event, this.#text);
    const matches = await (this.#hasAdvanced ? withDeadline(deadline, check) : check());
    this.#hasAdvanced = true;
    if (matches) this.#events.push(event);
    return matches;
  }
}

async function confirm(context: Context, event: StoredEvent, text: string): Promise<boolean> {
  if (eventMatches(searchPattern(text), event)) return true;
  const request = (await context.store.events.requests([event.id])).get(event.id);
  return request !== undefined && holdsText(context, { event, request }, text);
}

/** Matches against the masked body. Otherwise a reader could guess a credential by searching for its prefixes. */
export async function holdsText(
  context: Context,
  { event, request }: EventWithRequest,
  text: string,
): Promise<boolean> {
  if (eventMatches(searchPattern(text), event)) return true;
  const credentials = context.credentials.contextOf(request);
  return context.bodies.run(searchTask, storedBodyOf(context, { event, request }), { text, credentials });
}

/** Resolves with undefined if the deadline passes first. */
async function withDeadline<Result>(deadline: number, work: () => Promise<Result>): Promise<Result | undefined> {
  const leftMs = deadline - performance.now();
  if (leftMs <= 0) return undefined;
  const done = new AbortController();
  return Promise.race([work(), sleep(leftMs, undefined, { signal: done.signal })]).finally(() => done.abort());
}

/** Finds an event by its id, a delivery's id or a `webhook-id`. This is an index look-up, so it needs no scan. */
export async function eventNamed(
  { store }: Context,
  filter: EventFilter,
  text: string,
): Promise<StoredEvent | undefined> {
  const id = text.toLowerCase().replace(/^msg_/, "");
  if (!ID_PATTERN.test(id)) return undefined;
  const eventId = (await store.deliveries.get(id as DeliveryId))?.eventId ?? (id as EventId);
  const [event] = await store.events.list({ ...filter, id: eventId }, { order: "desc", limit: 1 });
  return event;
}
