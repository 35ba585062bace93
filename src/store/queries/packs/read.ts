// A request is loose (a row of `requests`) until the packer moves it into a pack. A loose copy overrides a packed one.
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import type { StoredEvent, StoredRequest } from "../../../model/event.ts";
import type { EventId } from "../../../model/ids.ts";
import { takeBytes } from "../../../runtime/collections.ts";
import { DamagedPackError } from "../../errors.ts";
import { damageOf, decodePack, PACK_BYTES, type PackSummary } from "../../pack-format.ts";
import type { Session } from "../../session.ts";

export const SUMMARY_COLUMNS = ["id", "workspaceId", "firstId", "lastId", "count", "rawBytes"] as const;

/** Scattered events can each be in another pack. This bounds how long a page of them keeps the reading thread. */
const PACKS_AT_ONCE = 16;

interface OpenPack {
  summary: PackSummary;
  requests: Map<EventId, StoredRequest>;
}

/** The packs that this thread opened last. A pack never changes: a rewrite gives it a new id. */
const recent = new LRUCache<string, OpenPack>({
  maxSize: 8 * PACK_BYTES,
  sizeCalculation: ({ summary }) => Math.max(summary.rawBytes, 1),
});

export async function openPack(session: Session, id: string): Promise<OpenPack> {
  const cached = recent.get(id);
  if (cached) return cached;
  const { content, ...summary } = await session.db
    .selectFrom("packs")
    .select([...SUMMARY_COLUMNS, "content"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  const opened = { summary, requests: await decodePack(summary, content) };
  recent.set(id, opened);
  return opened;
}

export interface ReadOptions {
  /**
   * For a caller that goes through events in order. The read stops before the first event that would need too many
   * packs, or whose pack is damaged. It throws only if that is the first event.
   */
  mayStopEarly?: boolean;
  /** Leaves out the requests of a damaged pack, and goes on. */
  skipsDamaged?: boolean;
}

/**
 * The requests of the first `readCount` of these events. An erased event has none. The caller bounds the memory, from
 * the events' `sizeBytes`.
 */
export async function readRequests(
  session: Session,
  ids: EventId[],
  { mayStopEarly = false, skipsDamaged = false }: ReadOptions = {},
): Promise<{ requests: Map<string, StoredRequest>; readCount: number }> {
  const requests: Map<string, StoredRequest> = await session.get("requests", ids);
  const packIds = await packIdsOf(
    session,
    ids.filter((id) => !requests.has(id)),
  );
  const opened = new Map<string, OpenPack | DamagedPackError>();
  for (const [at, id] of ids.entries()) {
    const packId = packIds.get(id);
    if (!packId) continue;
    if (mayStopEarly && opened.size === PACKS_AT_ONCE && !opened.has(packId)) return { requests, readCount: at };
    const pack = opened.get(packId) ?? (await openPack(session, packId).catch(returnIfDamaged));
    opened.set(packId, pack);
    const request = pack instanceof DamagedPackError ? pack : (pack.requests.get(id) ?? damageOf(pack.summary));
    // The body is copied, because a view would keep its whole pack in memory, and carry all of it between threads.
    if (!(request instanceof DamagedPackError)) requests.set(id, { ...request, body: new Uint8Array(request.body) });
    else if (skipsDamaged) continue;
    else if (mayStopEarly && at > 0) return { requests, readCount: at };
    else throw request;
  }
  return { requests, readCount: ids.length };
}

function returnIfDamaged(error: unknown): DamagedPackError {
  if (error instanceof DamagedPackError) return error;
  throw error;
}

/** A workspace's packs do not overlap, so an event's pack is the first one that ends at or after its id. */
async function packIdsOf(session: Session, ids: EventId[]): Promise<Map<EventId, string | null>> {
  if (ids.length === 0) return new Map();
  const packId = sql<string | null>`(select id from packs
    where "workspaceId" = events."workspaceId" and "lastId" >= events.id order by "lastId" limit 1)`;
  const rows = await session.db
    .selectFrom("events")
    .select(["id", packId.as("packId")])
    .where("id", "in", session.list(ids))
    .where("erasedAt", "is", null)
    .execute();
  return new Map(rows.map(({ id, packId }) => [id, packId]));
}

/**
 * Adds the requests of as many leading events as one read should take, and at most `maxBytes`. An erased event has none,
 * and is left out of `rows`. `last` is the last event that was looked at.
 */
export async function withRequests<Event extends Pick<StoredEvent, "id" | "sizeBytes">>(
  session: Session,
  events: Event[],
  maxBytes: number,
  { skipsDamaged }: Pick<ReadOptions, "skipsDamaged"> = {},
): Promise<{ rows: { event: Event; request: StoredRequest }[]; last: Event | undefined }> {
  const ids = takeBytes(events, maxBytes, ({ sizeBytes }) => sizeBytes).map(({ id }) => id);
  const { requests, readCount } = await readRequests(session, ids, { mayStopEarly: true, skipsDamaged });
  const rows = events.slice(0, readCount).flatMap((event) => {
    const request = requests.get(event.id);
    return request ? [{ event, request }] : [];
  });
  return { rows, last: events[readCount - 1] };
}
