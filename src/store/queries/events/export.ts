import type { EventFilter, EventWithRequest } from "../../../model/event.ts";
import { scan } from "../../query.ts";
import { withRequests } from "../packs/read.ts";
import { listEvents } from "./events.ts";

export interface ExportPage {
  /** Erased events are left out. */
  rows: EventWithRequest[];
  /** The last event looked at. Null when there are no more. */
  cursor: string | null;
}

const EVENTS_AT_ONCE = 200;
const BYTES_AT_ONCE = 1024 * 1024;

export const exportQueries = {
  /** Each page is a short read of its own, so a slow download holds no snapshot open. */
  exportPage: scan(async (session, filter: EventFilter, cursor: string | null, endId: string): Promise<ExportPage> => {
    const listed = await listEvents(session, filter, { order: "asc", cursor, endId, limit: EVENTS_AT_ONCE });
    const { rows, last } = await withRequests(session, listed, BYTES_AT_ONCE);
    return { rows, cursor: last?.id ?? null };
  }),
};
