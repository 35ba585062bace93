import type { WorkspaceId } from "../model/ids.ts";
import { MAX_NAMED, MAX_WORKSPACE_SUMS, type Subject } from "./series-bound.ts";

/** The counters of one label set. */
export interface Row {
  /** Unset in a row that sums the subjects without a row of their own. */
  subject?: Subject;
  /** Unset in the row that sums several workspaces. */
  workspaceId?: WorkspaceId;
  counts: Float64Array;
}

interface NamedRow extends Row {
  workspaceId: WorkspaceId;
  /** The counts at the last scrape. */
  scraped: Float64Array;
}

/**
 * A bounded table of counters for sources, or for destinations. A count stays in the row that it was added to, so no
 * series falls or jumps when a subject gains or loses its own row.
 */
export class CounterTable {
  readonly #width: number;
  #named = new Map<string, NamedRow>();
  readonly #workspaceSums = new Map<WorkspaceId, Row>();
  #sharedSum: Row | undefined;

  constructor(width: number) {
    this.#width = width;
  }

  /** Adds to one counter. A new subject gets a row at once if there is room, and keeps it if the next scrape names it. */
  add({ id, workspaceId }: Pick<Subject, "id" | "workspaceId">, column: number, amount: number): void {
    let row: Row | undefined = this.#named.get(id);
    if (!row && this.#named.size < MAX_NAMED) row = this.#named.set(id, this.#newNamedRow(workspaceId)).get(id);
    const { counts } = row ?? this.#sumFor(workspaceId);
    counts[column] = (counts[column] as number) + amount;
  }

  /** Gives rows to the `named` subjects alone. Returns the row that each of `subjects` is now counted in, by id. */
  regroup(subjects: Subject[], named: Subject[]): Map<string, Row> {
    const before = this.#named;
    this.#named = new Map();
    for (const subject of named) {
      const row = before.get(subject.id) ?? this.#newNamedRow(subject.workspaceId);
      before.delete(subject.id);
      row.subject = subject;
      row.scraped.set(row.counts);
      this.#named.set(subject.id, row);
    }
    // What a dropped row has counted since the last scrape moves to its workspace's sum, so that totals stay complete.
    for (const { workspaceId, counts, scraped } of before.values()) {
      counts.forEach((count, column) => {
        const unscraped = count - (scraped[column] as number);
        if (unscraped === 0) return;
        const sum = this.#sumFor(workspaceId).counts;
        sum[column] = (sum[column] as number) + unscraped;
      });
    }
    return new Map(subjects.map(({ id, workspaceId }) => [id, this.#named.get(id) ?? this.#sumFor(workspaceId)]));
  }

  rows(): Row[] {
    return [...this.#named.values(), ...this.#workspaceSums.values(), ...(this.#sharedSum ? [this.#sharedSum] : [])];
  }

  #newNamedRow(workspaceId: WorkspaceId): NamedRow {
    return { workspaceId, counts: new Float64Array(this.#width), scraped: new Float64Array(this.#width) };
  }

  #sumFor(workspaceId: WorkspaceId): Row {
    let row = this.#workspaceSums.get(workspaceId);
    if (row) return row;
    if (this.#workspaceSums.size >= MAX_WORKSPACE_SUMS) {
      this.#sharedSum ??= { counts: new Float64Array(this.#width) };
      return this.#sharedSum;
    }
    row = { workspaceId, counts: new Float64Array(this.#width) };
    this.#workspaceSums.set(workspaceId, row);
    return row;
  }
}
