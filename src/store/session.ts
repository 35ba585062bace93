import type { Kysely, RawBuilder } from "kysely";
import type { Schema, Table } from "./schema.ts";

export type ScrubUrgency = "now" | "soon";

/**
 * What a query runs against. Queries are written once, and each database implements this interface. `db` is for
 * ordinary SQL. The methods cover batches and locking, which each database does fastest in its own way.
 *
 * All the rows given to one call must have the same columns. An empty list does nothing.
 */
export interface Session {
  readonly dialect: "sqlite" | "postgres";
  readonly db: Kysely<Schema>;

  /** The rows with these ids, by id. */
  get<T extends Table, C extends keyof Schema[T] & string = keyof Schema[T] & string>(
    table: T,
    ids: readonly string[],
    columns?: readonly C[],
  ): Promise<Map<string, Pick<Schema[T], C>>>;
  /**
   * Like `get`, and locks the rows, in id order, until the transaction ends. To rule out deadlocks, lock tables in this
   * order: meta, jobs, sequences, sourceStates, destinationStates, and last the audit log's row in meta.
   */
  lock<T extends Table>(table: T, ids: readonly string[]): Promise<Map<string, Schema[T]>>;
  insert<T extends Table>(table: T, rows: readonly Partial<Schema[T]>[]): Promise<void>;
  /** Sets the given columns of each row, found by its primary key. */
  update<T extends Table>(table: T, rows: readonly Partial<Schema[T]>[]): Promise<void>;
  /** Inserts each row, or replaces the one with its primary key. */
  upsert<T extends Table>(table: T, rows: readonly Schema[T][]): Promise<void>;
  /** Inserts each row, or adds its numbers to the one with its primary key. It locks in key order. */
  accumulate<T extends Table>(table: T, rows: readonly Schema[T][]): Promise<void>;

  /** A subquery with one column, `value`. It binds one parameter, however long the list. */
  list<V extends string>(values: readonly V[]): RawBuilder<V>;
  /**
   * Tells the planner that each later `order by` in this transaction follows an index. When its statistics show no
   * backlog, it could otherwise choose to read and sort the whole backlog for each page.
   */
  keepToIndexOrder(): void;
  /** A value that changes whenever the database may have gone back in time, as in a failover. */
  serverId(): Promise<string>;
  /**
   * Asks that what this transaction deletes be overwritten on disk, where the database can do that. With `now`, the
   * query resolves only afterwards. Use `soon` in a transaction that senders wait for.
   */
  scrubDeletions(when: ScrubUrgency): void;
  /**
   * Returns a bounded amount of free space to the file system, and resolves to true if more remains. When `urgent`, it
   * keeps no spare pages, and truncates the write-ahead log too.
   */
  reclaimSpace(urgent: boolean): Promise<boolean>;
}
