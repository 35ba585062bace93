import type { Database, RunResult, Statement } from "better-sqlite3";
import { getOrCreate } from "../../runtime/collections.ts";
import { decodeId, type IdCodec } from "./id-codec.ts";

export type Row = Record<string, unknown>;

const MAX_CACHED = 1000;

/** A connection's prepared statements. */
export class Statements {
  readonly #database: Database;
  readonly #ids: IdCodec;
  readonly #cached = new Map<string, Prepared>();

  constructor(database: Database, ids: IdCodec) {
    this.#database = database;
    this.#ids = ids;
  }

  /** `key` is the SQL text itself, or a shorter name for it. In that case `textOf` builds the text on a cache miss. */
  prepare(key: string, textOf: () => string = () => key): Prepared {
    if (this.#cached.size > MAX_CACHED) this.#cached.clear();
    return getOrCreate(this.#cached, key, () => new Prepared(this.#database.prepare(textOf()), this.#ids));
  }
}

/**
 * A prepared statement that builds row objects itself. The driver would create the column names anew for each row,
 * which costs more than finding the row.
 */
export class Prepared {
  readonly reader: boolean;
  readonly #statement: Statement<unknown[], unknown[]>;
  readonly #ids: IdCodec;
  readonly #names: string[];
  readonly #isBlob: boolean[];

  constructor(statement: Statement<unknown[], unknown>, ids: IdCodec) {
    this.#ids = ids;
    this.reader = statement.reader;
    this.#statement = (this.reader ? statement.raw() : statement) as Statement<unknown[], unknown[]>;
    const columns = this.reader ? statement.columns() : [];
    this.#names = columns.map(({ name }) => name);
    this.#isBlob = columns.map(({ type }) => type?.toLowerCase() === "blob");
  }

  run(parameters: readonly unknown[]): RunResult {
    return this.#statement.run(...this.#ids.encodeAll(parameters));
  }

  get(parameter: unknown): Row | undefined {
    const values = this.#statement.get(...this.#ids.encodeAll([parameter]));
    return values && this.#rowOf(values);
  }

  all(parameters: readonly unknown[]): Row[] {
    return this.#statement.all(...this.#ids.encodeAll(parameters)).map((values) => this.#rowOf(values));
  }

  *iterate(parameters: readonly unknown[]): IterableIterator<Row> {
    for (const values of this.#statement.iterate(...this.#ids.encodeAll(parameters))) yield this.#rowOf(values);
  }

  #rowOf(values: unknown[]): Row {
    const row: Row = {};
    for (let at = 0; at < values.length; at++)
      row[this.#names[at] as string] = this.#isBlob[at] ? values[at] : decodeId(values[at]);
    return row;
  }
}
