// The series that have `workspace`, `source` and `destination` labels. Counters describe this node, and gauges describe
// the whole install.
import { timeOfId } from "../model/ids.ts";
import type { Backlog, Problems } from "../model/problems.ts";
import { groupBy } from "../runtime/collections.ts";
import { SECOND_MS } from "../runtime/time.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Row } from "./counter-table.ts";
import { Exposition, labelsOf } from "./exposition.ts";
import { chooseNamed, type Troubles } from "./series-bound.ts";
import {
  ATTEMPT_RESULTS,
  DESTINATION_COLUMNS,
  EVENT_OUTCOMES,
  LATENCY_BUCKETS_SECONDS,
  REFUSAL_STATUSES,
  SOURCE_COLUMNS,
  type TrafficMeter,
} from "./traffic-meter.ts";

/** Stands for several names. A real name can read the same, but has an id beside it. */
const OTHER = "(other)";
const BACKLOG_STATUSES = ["queued", "retrying", "dead", "blocked"] as const;
const URGENCY = { failing: 0, alerted: 1, someFailed: 2 };

type LabelledRows = [row: Row, labels: string][];

export class NamedSeries {
  readonly #catalog: Catalog;
  readonly #meter: TrafficMeter;
  /** Kept while the store is down, so that the same subjects stay named. */
  #troubles: Troubles = new Map();

  constructor(catalog: Catalog, meter: TrafficMeter) {
    this.#catalog = catalog;
    this.#meter = meter;
  }

  /** Without `problems`, which come from the store, the gauges are left out. */
  render(problems: Problems | undefined, now: number): string {
    const current = problems && this.#withoutStaleFailures(problems);
    if (current) this.#troubles = troublesOf(current);
    const sources = this.#regroup("source");
    const destinations = this.#regroup("destination");
    const out = new Exposition();
    writeSourceCounters(out, sources.rows);
    writeDestinationCounters(out, destinations.rows);
    if (current) {
      writeSourceGauges(out, sources.rows, groupBy(current.failingSourceIds, sources.rowOf));
      const backlogs = groupBy(current.backlogs, ({ id }) => destinations.rowOf(id));
      writeDestinationGauges(out, destinations.rows, backlogs, now);
    }
    return out.toString();
  }

  /** The store clears a failure only after a success, which never comes to what is archived or has no verifier. */
  #withoutStaleFailures({ backlogs, failingSourceIds, alertedIds }: Problems): Problems {
    const catalog = this.#catalog;
    return {
      alertedIds,
      failingSourceIds: failingSourceIds.filter((id) => {
        const source = catalog.get("source", id);
        return source?.verifier && source.archivedAt === null;
      }),
      backlogs: backlogs.map((backlog) =>
        catalog.get("destination", backlog.id)?.archivedAt === null
          ? backlog
          : { ...backlog, downSince: null, failingSince: null },
      ),
    };
  }

  #regroup(kind: "source" | "destination"): { rows: LabelledRows; rowOf(id: string): Row | undefined } {
    const table = kind === "source" ? this.#meter.sources : this.#meter.destinations;
    const subjects = this.#catalog.all(kind);
    const rowsById = table.regroup(subjects, chooseNamed(subjects, this.#troubles));
    const rows: LabelledRows = table.rows().map((row) => {
      const { workspaceId, subject } = row;
      const workspace = workspaceId ? this.#catalog.require("workspace", workspaceId).name : OTHER;
      // The id keeps apart two subjects of one name, and lets a query follow a subject through a rename.
      return [row, labelsOf({ workspace, [kind]: subject?.name ?? OTHER, [`${kind}_id`]: subject?.id ?? OTHER })];
    });
    return { rows, rowOf: (id) => rowsById.get(id) };
  }
}

function isFailing({ failingSince, downSince }: Backlog): boolean {
  return failingSince !== null || downSince !== null;
}

function troublesOf({ backlogs, failingSourceIds, alertedIds }: Problems): Troubles {
  const troubles = new Map<string, number>();
  for (const { id, retrying, dead, blocked } of backlogs)
    if (retrying + dead + blocked > 0) troubles.set(id, URGENCY.someFailed);
  for (const id of alertedIds) troubles.set(id, URGENCY.alerted);
  for (const id of failingSourceIds) troubles.set(id, URGENCY.failing);
  for (const { id } of backlogs.filter(isFailing)) troubles.set(id, URGENCY.failing);
  return troubles;
}

/** Writes one counter for each value of `label`, from consecutive columns. */
function writeCounters(
  out: Exposition,
  rows: LabelledRows,
  counter: { name: string; help: string; label: string; values: readonly string[]; firstColumn: number },
): void {
  const { name, help, label, values, firstColumn } = counter;
  out.family(name, "counter", help);
  for (const [{ counts }, labels] of rows)
    for (const [at, value] of values.entries())
      out.sample(name, `${labels},${label}="${value}"`, counts[firstColumn + at] as number);
}

function writeGauge(out: Exposition, rows: LabelledRows, name: string, help: string, read: (row: Row) => number): void {
  out.family(name, "gauge", help);
  for (const [row, labels] of rows) out.sample(name, labels, read(row));
}

function writeSourceCounters(out: Exposition, rows: LabelledRows): void {
  writeCounters(out, rows, {
    name: "hookhold_source_events_total",
    help: "Events that this node checked.",
    label: "outcome",
    values: EVENT_OUTCOMES,
    firstColumn: SOURCE_COLUMNS.events,
  });
  writeCounters(out, rows, {
    name: "hookhold_source_refusals_total",
    help: "Requests that this node refused.",
    label: "status",
    values: REFUSAL_STATUSES,
    firstColumn: SOURCE_COLUMNS.refusals,
  });
}

function writeDestinationCounters(out: Exposition, rows: LabelledRows): void {
  writeCounters(out, rows, {
    name: "hookhold_destination_attempts_total",
    help: "This node's attempts, by the status that each led to.",
    label: "result",
    values: ATTEMPT_RESULTS,
    firstColumn: DESTINATION_COLUMNS.attempts,
  });
  const name = "hookhold_delivery_latency_seconds";
  out.family(name, "histogram", "From capture to delivery by this node, without replays.");
  for (const [{ counts }, labels] of rows) {
    let count = 0;
    for (const [at, bound] of LATENCY_BUCKETS_SECONDS.entries()) {
      count += counts[DESTINATION_COLUMNS.latencyBuckets + at] as number;
      out.sample(`${name}_bucket`, `${labels},le="${Number.isFinite(bound) ? bound : "+Inf"}"`, count);
    }
    out.sample(`${name}_sum`, labels, (counts[DESTINATION_COLUMNS.latencyMs] as number) / SECOND_MS);
    out.sample(`${name}_count`, labels, count);
  }
}

function writeSourceGauges(out: Exposition, rows: LabelledRows, failing: Map<Row | undefined, unknown[]>): void {
  const help = "Sources whose latest event failed verification.";
  writeGauge(out, rows, "hookhold_source_failing", help, (row) => failing.get(row)?.length ?? 0);
}

function writeDestinationGauges(
  out: Exposition,
  rows: LabelledRows,
  backlogs: Map<Row | undefined, Backlog[]>,
  now: number,
): void {
  const backlogsOf = (row: Row): Backlog[] => backlogs.get(row) ?? [];
  writeGauge(
    out,
    rows,
    "hookhold_destination_failing",
    "Destinations whose attempts are all failing.",
    (row) => backlogsOf(row).filter(isFailing).length,
  );
  writeGauge(out, rows, "hookhold_destination_backlog_age_seconds", "Age of the oldest open delivery.", (row) =>
    backlogsOf(row)
      .flatMap(({ oldestQueuedId, oldestRetryingId }) => [oldestQueuedId, oldestRetryingId])
      .reduce((oldest, id) => (id ? Math.max(oldest, (now - timeOfId(id)) / SECOND_MS) : oldest), 0),
  );
  const name = "hookhold_destination_deliveries";
  out.family(name, "gauge", "Deliveries that are not settled.");
  for (const [row, labels] of rows) {
    for (const status of BACKLOG_STATUSES) {
      const count = backlogsOf(row).reduce((sum, backlog) => sum + backlog[status], 0);
      out.sample(name, `${labels},status="${status}"`, count);
    }
  }
}
