import {
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
  type RawBuilder,
  sql,
} from "kysely";
import { PRIMARY_KEYS, type Schema, type Table } from "../schema.ts";
import type { Session } from "../session.ts";
import { SERVER_ID, type Transaction } from "./transaction.ts";
import { encodeArray, encodeTexts, withoutNul } from "./values.ts";

type Row = Record<string, unknown>;

const quote = (name: string): string => `"${name}"`;

/**
 * Writes a batch of any size as one statement, with one array parameter for each column. A write resolves as soon as it
 * is sent: later statements see its effect, and if it fails, the transaction fails.
 */
export class PostgresSession implements Session {
  readonly dialect = "postgres";
  readonly #transaction: Transaction;
  #db: Kysely<Schema> | undefined;

  constructor(transaction: Transaction) {
    this.#transaction = transaction;
  }

  get db(): Kysely<Schema> {
    this.#db ??= kyselyOn(this.#transaction);
    return this.#db;
  }

  get<T extends Table, C extends keyof Schema[T] & string = keyof Schema[T] & string>(
    table: T,
    ids: readonly string[],
    columns?: readonly C[],
  ): Promise<Map<string, Pick<Schema[T], C>>> {
    const selected = columns ? [...new Set(["id", ...columns])].map(quote).join() : "*";
    return this.#byId(`select ${selected} from ${quote(table)} where id = any($1::text[])`, ids);
  }

  lock<T extends Table>(table: T, ids: readonly string[]): Promise<Map<string, Schema[T]>> {
    return this.#byId(`select * from ${quote(table)} where id = any($1::text[]) order by id for no key update`, ids);
  }

  async insert<T extends Table>(table: T, rows: readonly Partial<Schema[T]>[]): Promise<void> {
    this.#insert(table, rows);
  }

  async upsert<T extends Table>(table: T, rows: readonly Schema[T][]): Promise<void> {
    // One statement cannot change a row twice.
    const last = new Map(rows.map((row) => [keyOf(table, row), row]));
    this.#insert(table, [...last.values()], (column) => `${column} = excluded.${column}`);
  }

  async accumulate<T extends Table>(table: T, rows: readonly Schema[T][]): Promise<void> {
    const keys: string[] = PRIMARY_KEYS[table];
    const sums = new Map<string, Row>();
    for (const row of rows) {
      const sum = sums.get(keyOf(table, row));
      if (!sum) sums.set(keyOf(table, row), { ...row });
      else for (const [column, value] of Object.entries(row)) if (!keys.includes(column)) sum[column] += value;
    }
    const inKeyOrder = [...sums.keys()].sort().map((key) => sums.get(key) as Row);
    this.#insert(table, inKeyOrder, (column) => `${column} = ${quote(table)}.${column} + excluded.${column}`);
  }

  async update<T extends Table>(table: T, rows: readonly Partial<Schema[T]>[]): Promise<void> {
    if (!rows[0]) return;
    const keys: string[] = PRIMARY_KEYS[table];
    const { columns, given, values, givenValue } = unnest(rows);
    const set = columns
      .filter((column) => !keys.includes(column))
      .map((name) => `${quote(name)} = ${givenValue(name)}`);
    const found = keys.map((key) => `${quote(table)}.${quote(key)} = ${givenValue(key)}`);
    this.#transaction.send(
      `update ${quote(table)} set ${set.join()} from ${given} where ${found.join(" and ")}`,
      values,
    );
  }

  list<V extends string>(values: readonly V[]): RawBuilder<V> {
    return sql<V>`(select unnest(${encodeTexts(values)}::text[]) as value)`;
  }

  keepToIndexOrder(): void {
    this.#transaction.send("set local enable_sort = off");
  }

  async serverId(): Promise<string> {
    return (await this.#transaction.query<{ id: string }>(`select ${SERVER_ID} as id`)).rows[0]?.id as string;
  }

  /** PostgreSQL cannot overwrite deleted rows. They stay in its files until vacuum reuses the space. */
  scrubDeletions(): void {}

  /** Autovacuum reclaims the space. */
  async reclaimSpace(): Promise<boolean> {
    return false;
  }

  async #byId<Result>(text: string, ids: readonly string[]): Promise<Map<string, Result>> {
    if (ids.length === 0) return new Map();
    const { rows } = await this.#transaction.query<{ id: string }>(text, [encodeTexts(ids)]);
    return new Map(rows.map((row) => [row.id, row as Result]));
  }

  #insert(table: Table, rows: readonly object[], merge?: (quotedColumn: string) => string): void {
    if (!rows[0]) return;
    const { columns, given, values, givenValue } = unnest(rows);
    let text = `insert into ${quote(table)} (${columns.map(quote).join()}) select ${columns.map(givenValue).join()} from ${given}`;
    if (merge) {
      const keys: string[] = PRIMARY_KEYS[table];
      const merged = columns.filter((column) => !keys.includes(column)).map((column) => merge(quote(column)));
      text += ` on conflict (${keys.map(quote).join()}) do update set ${merged.join()}`;
    }
    this.#transaction.send(text, values);
  }
}

function keyOf(table: Table, row: object): string {
  return PRIMARY_KEYS[table].map((column) => (row as Row)[column]).join("\0");
}

interface Unnested {
  columns: string[];
  /** The rows as a table, for a `from` clause. */
  given: string;
  values: Buffer[];
  givenValue(column: string): string;
}

function unnest(rows: readonly object[]): Unnested {
  const columns = Object.keys(rows[0] as Row);
  const arrays = columns.flatMap((column) => {
    const array = encodeArray(rows.map((row) => (row as Row)[column]));
    return array ? [{ column, ...array }] : [];
  });
  const sent = arrays.map(({ column }) => column);
  return {
    columns,
    given: `unnest(${arrays.map(({ type }, at) => `$${at + 1}::${type}`).join()}) as given(${sent.map(quote).join()})`,
    values: arrays.map(({ bytes }) => bytes),
    givenValue: (column) => (sent.includes(column) ? `given.${quote(column)}` : "null"),
  };
}

function kyselyOn(transaction: Transaction): Kysely<Schema> {
  const connection = {
    async executeQuery<Result>({ sql: text, parameters }: CompiledQuery): Promise<QueryResult<Result>> {
      const values = parameters.map((value) => (typeof value === "string" ? withoutNul(value) : value));
      const { rows, rowCount } = await transaction.query(text, values);
      return { rows: rows as Result[], numAffectedRows: BigInt(rowCount ?? 0) };
    },
  } as DatabaseConnection;
  return new Kysely<Schema>({
    dialect: {
      createAdapter: () => new PostgresAdapter(),
      createDriver: () => Object.assign(new DummyDriver(), { acquireConnection: async () => connection }),
      createIntrospector: (db) => new PostgresIntrospector(db),
      createQueryCompiler: () => new PostgresQueryCompiler(),
    },
  });
}
