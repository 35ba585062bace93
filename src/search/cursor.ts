import { digest } from "../runtime/digest.ts";

/** Where a search goes on. It is written as `scan`, or as `scan.index.returned`. */
export interface SearchCursor {
  /** The last event that the scan has looked at. Undefined before the first page. */
  scan: string | undefined;
  /** The last event that the search of the packs' filters has looked at. Undefined once that search has ended. */
  index: string | undefined;
  /** A `markOf` each event that the filters found ahead of the scan, so that the scan does not return it again. */
  returned: Set<string>;
}

const MARK_LENGTH = 7;
/** Keeps a cursor short enough for a URL. Further events are found by the scan alone. */
export const MAX_RETURNED = 400;

const ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
export const SEARCH_CURSOR_PATTERN = new RegExp(
  `^${ID}(?:\\.(?:${ID})?\\.(?:[\\w-]{${MARK_LENGTH}}){0,${MAX_RETURNED}})?$`,
);

export function markOf(eventId: string): string {
  return digest(eventId).slice(0, MARK_LENGTH);
}

export function parseCursor(text: string | undefined): SearchCursor {
  const [scan, index, marks = ""] = text?.split(".") ?? [];
  return { scan, index: index || undefined, returned: new Set(marks.match(new RegExp(`.{${MARK_LENGTH}}`, "g"))) };
}

export function formatCursor({ scan = "", index = "", returned }: SearchCursor): string {
  return index === "" && returned.size === 0 ? scan : [scan, index, [...returned].join("")].join(".");
}
