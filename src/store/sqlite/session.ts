import type { Database } from "better-sqlite3";
import { Kysely, type RawBuilder, sql } from "kysely";
import { distinct } from "../../runtime/collections.ts";
import { PRIMARY_KEYS, type Schema, type Table } from "../schema.ts";
import type { ScrubUrgency, Session } from "../session.ts";
import { Dialect } from "./dialect.ts";
import { IdCodec } from "./id-codec.ts";
import { type Prepared, type Row, Statements } from "./statements.ts";

/** Free pages up to this many are kept, because new events would soon ask for them again. */
const SPARE_PAGES = 4096;
const LARGE_BODY_BYTES = 1024 * 1024;
const PAGES_RECLAIMED_AT_ONCE = 512;
/** Each page that is moved is first written to the log, and a full disk has little room for that. */
const PAGES_RECLAIMED_URGENTLY = 128;
/** A multi-row insert keeps its position in each index from row to row. Beyond a few rows, that gains nothing more. */
const ROWS_PER_INSERT = 8;

const quote = (name: string): string => `"${name}"`;

/** In process there are no round trips to save, so a batch is a loop over one prepared statement. */
export class SqliteSession implements Session {
  readonly dialect = "sqlite";
  readonly db: Kysely<Schema>;
  readonly #database: Database;
  readonly #ids = new IdCodec();
  readonly #statements: Statements;
  readonly #largeBodies: ArrayBuffer[] = [];
  #scrubbing: ScrubUrgency | undefined;
  #pageBytes: number | undefined;

  constructor(database: Database) {
    this.#database = database;
    this.#statements = new Statements(database, this.#ids);
    const cached = { prepare: (text: string) => this.#statements.prepare(text), close: () => database.close() };
    this.db = new Kysely<Schema>({ dialect: new Dialect({ database: cached }) });
  }

  /** Call it once the store is up to date, and before any query. */
  loadIdCodec(): void {
    this.#ids.load(this.#database);
  }

  /** Every row of a table, one at a time. */
  rowsOf(table: Table): IterableIterator<Row> {
    return this.#statements.prepare(`select * from ${quote(table)}`).iterate([]);
  }

  async transaction<Result>(mode: "deferred" | "immediate", work: () => Promise<Result>): Promise<Result> {
    this.#execute(`begin ${mode}`);
    try {
      const result = await work();
      this.#execute("commit");
      return result;
    } finally {
      if (this.#database.inTransaction) this.#execute("rollback");
    }
  }

  async get<T extends Table, C extends keyof Schema[T] & string = keyof Schema[T] & string>(
    table: T,
    ids: readonly string[],
    columns?: readonly C[],
  ): Promise<Map<string, Pick<Schema[T], C>>> {
    const statement = this.#statements.prepare(
      `get ${table} ${columns}`,
      () => `select ${columns?.map(quote).join() ?? "*"} from ${quote(table)} where id = ?`,
    );
    const rows = new Map<string, Pick<Schema[T], C>>();
    for (const id of ids) {
      const row = statement.get(id);
      if (!row) continue;
      this.#noteBody(row);
      rows.set(id, row as Pick<Schema[T], C>);
    }
    return rows;
  }

  /** SQLite's single writer already holds the lock on the whole database. */
  lock<T extends Table>(table: T, ids: readonly string[]): Promise<Map<string, Schema[T]>> {
    return this.get(table, ids) as Promise<Map<string, Schema[T]>>;
  }

  async insert<T extends Table>(table: T, rows: readonly Partial<Schema[T]>[]): Promise<void> {
    for (const row of rows) this.#noteBody(row);
    this.#insert("insert", table, rows);
  }

  async upsert<T extends Table>(table: T, rows: readonly Schema[T][]): Promise<void> {
    this.#insert("upsert", table, rows, (column) => `${column} = excluded.${column}`);
  }

  async accumulate<T extends Table>(table: T, rows: readonly Schema[T][]): Promise<void> {
    this.#insert("accumulate", table, rows, (column) => `${column} = ${column} + excluded.${column}`);
  }

  async update<T extends Table>(table: T, rows: readonly Partial<Schema[T]>[]): Promise<void> {
    if (!rows[0]) return;
    const keys: string[] = PRIMARY_KEYS[table];
    const changed = Object.keys(rows[0]).filter((column) => !keys.includes(column));
    const statement = this.#statements.prepare(`update ${table} ${changed}`, () => {
      const assign = (column: string): string => `${quote(column)} = ?`;
      return `update ${quote(table)} set ${changed.map(assign).join()} where ${keys.map(assign).join(" and ")}`;
    });
    runEach(statement, [...changed, ...keys], rows);
  }

  list<V extends string>(values: readonly V[]): RawBuilder<V> {
    const [texts, blobs]: [string[], string[]] = [[], []];
    for (const value of values) (this.#ids.isStoredAsBlob(value) ? blobs : texts).push(value);
    return sql<V>`(select value from json_each(${JSON.stringify(texts)})
      union all select unhex(value, '-') from json_each(${JSON.stringify(blobs)}))`;
  }

  /** SQLite's planner prefers index order by itself. */
  keepToIndexOrder(): void {}

  /** The file cannot be replaced while it is open. */
  async serverId(): Promise<string> {
    return "";
  }

  scrubDeletions(when: ScrubUrgency): void {
    if (this.#scrubbing !== "now") this.#scrubbing = when;
  }

  async reclaimSpace(urgent: boolean): Promise<boolean> {
    const excess = (this.#database.pragma("freelist_count", { simple: true }) as number) - (urgent ? 0 : SPARE_PAGES);
    const limit = urgent ? PAGES_RECLAIMED_URGENTLY : PAGES_RECLAIMED_AT_ONCE;
    if (excess > 0) this.#database.exec(`pragma incremental_vacuum(${Math.min(excess, limit)})`);
    if (urgent && excess > 0) this.scrubDeletions("now");
    return excess > limit;
  }

  /** The size of the free pages inside the file. */
  reusableBytes(): number {
    this.#pageBytes ??= this.#database.pragma("page_size", { simple: true }) as number;
    return (this.#statements.prepare("pragma freelist_count").all([])[0]?.freelist_count as number) * this.#pageBytes;
  }

  /** Returns and clears the most urgent request that `scrubDeletions` has received. */
  takeScrubRequest(): ScrubUrgency | undefined {
    const asked = this.#scrubbing;
    this.#scrubbing = undefined;
    return asked;
  }

  /**
   * Returns the large bodies read or written since the last call, for the caller to transfer out of this thread. The
   * thread seldom collects garbage, so they would otherwise pile up.
   */
  takeLargeBodies(): ArrayBuffer[] {
    return distinct(this.#largeBodies.splice(0));
  }

  #noteBody({ body }: Row): void {
    if (body instanceof Uint8Array && body.length >= LARGE_BODY_BYTES)
      this.#largeBodies.push(body.buffer as ArrayBuffer);
  }

  #insert(verb: string, table: Table, rows: readonly object[], merge?: (quotedColumn: string) => string): void {
    if (!rows[0]) return;
    const columns = Object.keys(rows[0]);
    const textFor = (count: number): string => {
      const values = Array(count).fill(`(${columns.map(() => "?")})`);
      // `or fail` spares SQLite the statement journal. It is not needed, because any error rolls the transaction back.
      const insert = `insert or fail into ${quote(table)} (${columns.map(quote).join()}) values ${values}`;
      if (!merge) return insert;
      const keys: string[] = PRIMARY_KEYS[table];
      const merged = columns.filter((column) => !keys.includes(column)).map((column) => merge(quote(column)));
      return `${insert} on conflict (${keys.map(quote).join()}) do update set ${merged.join()}`;
    };
    const key = `${verb} ${table} ${columns}`;
    const singles = rows.length % ROWS_PER_INSERT;
    const run = (count: number, some: readonly object[]): void =>
      runEach(
        this.#statements.prepare(`${key} ${count}`, () => textFor(count)),
        columns,
        some,
        count,
      );
    if (rows.length > singles) run(ROWS_PER_INSERT, rows.slice(0, rows.length - singles));
    if (singles > 0) run(1, rows.slice(-singles));
  }

  #execute(text: string): void {
    this.#statements.prepare(text).run([]);
  }
}

function runEach(statement: Prepared, columns: string[], rows: readonly object[], rowsAtOnce = 1): void {
  const values: unknown[] = [];
  for (const row of rows) {
    for (const column of columns) values.push((row as Row)[column]);
    if (values.length === columns.length * rowsAtOnce) statement.run(values.splice(0));
  }
}
