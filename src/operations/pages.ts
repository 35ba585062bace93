export interface Paged<Item> {
  data: Item[];
  nextCursor: string | null;
}

/** Keyset pagination. Fetch `limit + 1` rows: the extra row shows that there is a next page, and is not returned. */
export async function pageFrom<Row extends { id: string }, Item>(
  rows: Row[],
  limit: number,
  present: (rows: Row[]) => Item[] | Promise<Item[]>,
): Promise<Paged<Item>> {
  const page = rows.slice(0, limit);
  return { data: await present(page), nextCursor: rows.length > limit ? (page.at(-1)?.id ?? null) : null };
}

export function pageOfSettings<Setting extends { id: string }, Item>(
  settings: readonly Setting[],
  { limit, cursor }: { limit: number; cursor?: string },
  present: (settings: Setting[]) => Item[] | Promise<Item[]>,
): Promise<Paged<Item>> {
  const rest = settings.filter(({ id }) => cursor === undefined || id < cursor).sort((a, b) => (a.id < b.id ? 1 : -1));
  return pageFrom(rest, limit, present);
}

/** Presents one row with a function that presents many. */
export async function presentOne<Context, Row, Item>(
  present: (context: Context, rows: Row[]) => Promise<Item[]>,
  context: Context,
  row: Row,
): Promise<Item> {
  return (await present(context, [row]))[0] as Item;
}

const ROWS_AT_ONCE = 200;
const MAX_ROWS_READ = 5000;

/** A page of the rows that `isShown` passes. After many hidden rows it ends short, and still has a next cursor. */
export async function pageOfShown<Row extends { id: string }>(
  read: (cursor: string | undefined, limit: number) => Promise<Row[]>,
  isShown: (row: Row) => boolean,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<Paged<Row>> {
  const shown: Row[] = [];
  for (let readCount = 0, size = limit + 1; readCount < MAX_ROWS_READ; readCount += size, size = ROWS_AT_ONCE) {
    const rows = await read(cursor, size);
    shown.push(...rows.filter(isShown));
    if (shown.length > limit || rows.length < size) return pageFrom(shown, limit, (page) => page);
    cursor = rows.at(-1)?.id;
  }
  return { data: shown, nextCursor: cursor ?? null };
}
