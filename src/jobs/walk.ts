import type { RouteFilter } from "../filters/stored-filter.ts";
import type { Delivery } from "../model/delivery.ts";
import type { StoredEvent } from "../model/event.ts";
import type { DeliveryId, EventId, JobId } from "../model/ids.ts";
import { boundOf, isStillAsSeen, type JobBound } from "../model/job.ts";
import { chunks, takeBytes } from "../runtime/collections.ts";
import type { JobAction, JobRow, JobRun, Walk } from "./action.ts";

/** An id that the job's cursor moves past. `row` is missing if the job does not cover that event or delivery. */
export interface WalkEntry {
  id: string;
  row?: JobRow;
}

const ROWS_AT_ONCE = 200;
/** Each request may be in another pack, and other reads wait while those are opened. */
const REQUESTS_AT_ONCE = 25;
const BYTES_AT_ONCE = 4 * 1024 * 1024;

export function countRows(run: JobRun, action: JobAction): Promise<number> {
  const walk = action.walk(run);
  const { events, deliveries } = run.store;
  return "events" in walk ? events.count(walk.events, endIdOf(run)) : deliveries.count(walk.deliveries, endIdOf(run));
}

/** The job's next entries, oldest first, with the requests that it needs. Empty when the job has reached its end. */
export async function nextEntries(run: JobRun, action: JobAction): Promise<WalkEntry[]> {
  const hasFilter = filterOf(run) !== undefined;
  const needsRequest = (row: JobRow | undefined): row is JobRow =>
    row !== undefined && (hasFilter || action.needsRequest(run, row));
  const found = await (run.job.countedBy ? walkCounted : walkSelected)(run, action.walk(run));
  const entries = takeBytes(found, BYTES_AT_ONCE, ({ row }) => (needsRequest(row) ? row.event.sizeBytes : 0));
  const rows = entries.map(({ row }) => row).filter(needsRequest);
  for (const some of chunks(rows, REQUESTS_AT_ONCE)) {
    const requests = await run.store.events.requests(some.map(({ event }) => event.id));
    for (const row of some) row.request = requests.get(row.event.id);
  }
  return entries;
}

/** The filter that rows must still pass. Rows that a dry run counted have already passed that run's filter. */
export function filterOf({ job, selection, sealer }: JobRun): RouteFilter | undefined {
  if (selection.sealedFilter) return sealer.open<RouteFilter>(selection.sealedFilter);
  return job.countedBy ? undefined : selection.filter;
}

/** Goes through the rows that the job's dry run counted, and through no others. */
async function walkCounted(run: JobRun, walk: Walk): Promise<WalkEntry[]> {
  const { store, job } = run;
  const counted = new Map(await store.jobs.countedRows(job.countedBy as JobId, job.cursor ?? "", ROWS_AT_ONCE));
  const ids = [...counted.keys()];
  const entries =
    "events" in walk
      ? await entriesOfEvents(run, walk, [...(await store.events.get(ids as EventId[])).values()])
      : await entriesOfDeliveries(run, [...(await store.deliveries.byIds(ids as DeliveryId[])).values()]);
  const rows = new Map(entries.map(({ id, row }) => [id, row]));
  return keepRows(
    ids.map((id) => ({ id, row: rows.get(id) })),
    ({ id, delivery }) => isStillAsSeen(delivery, counted.get(id) ?? null),
  );
}

async function walkSelected(run: JobRun, walk: Walk): Promise<WalkEntry[]> {
  const { store, job } = run;
  const bound = boundOf(job);
  const page = { order: "asc", cursor: job.cursor, endId: endIdOf(run), limit: ROWS_AT_ONCE } as const;
  let entries: WalkEntry[];
  if ("events" in walk) {
    const events = await store.events.list(walk.events, { ...page, cursor: job.cursor ?? walk.afterId });
    entries = await entriesOfEvents(run, walk, events);
  } else {
    // A delivery that changes status while the page is read can be in it twice, or with a status not asked for.
    const listed = await store.deliveries.list(walk.deliveries, page);
    entries = await entriesOfDeliveries(run, [...new Map(listed.map((row) => [row.id, row])).values()]);
    const { statuses } = walk.deliveries;
    entries = keepRows(entries, ({ delivery }) => statuses.includes((delivery as Delivery).status));
  }
  return bound ? keepRows(entries, (row) => isWithin(bound, row)) : entries;
}

async function entriesOfEvents(
  { store }: JobRun,
  { deliveryTo }: Extract<Walk, { events: unknown }>,
  events: StoredEvent[],
): Promise<WalkEntry[]> {
  const ids = events.map(({ id }) => id);
  const deliveries = deliveryTo ? await store.deliveries.ofEvents(ids, deliveryTo) : [];
  const byEvent = new Map(deliveries.map((delivery) => [delivery.eventId, delivery]));
  return events.map((event) => ({ id: event.id, row: { id: event.id, event, delivery: byEvent.get(event.id) } }));
}

async function entriesOfDeliveries({ store }: JobRun, deliveries: Delivery[]): Promise<WalkEntry[]> {
  const events = await store.events.get(deliveries.map(({ eventId }) => eventId));
  return deliveries.map((delivery) => {
    const { id, eventId } = delivery;
    const event = events.get(eventId);
    return { id, row: event && { id, event, delivery } };
  });
}

function keepRows(entries: WalkEntry[], keep: (row: JobRow) => boolean): WalkEntry[] {
  return entries.map(({ id, row }) => (row && keep(row) ? { id, row } : { id }));
}

function endIdOf({ job }: JobRun): string {
  return boundOf(job)?.endId ?? job.id;
}

/** A delivery that has been replayed since the job was accepted has a new position, and counts as a later row. */
function isWithin({ seqs, positions }: JobBound, { event, delivery }: JobRow): boolean {
  if (delivery) return delivery.position <= (positions[delivery.destinationId] ?? 0);
  return event.seq <= (seqs[event.sourceId] ?? 0);
}
