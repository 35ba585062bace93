import type { Admitted } from "../model/admission.ts";
import type { AttemptResult } from "../model/attempt-result.ts";
import type { DueDelivery } from "../model/due-delivery.ts";
import { timeOfId } from "../model/ids.ts";
import type { Destination, Source } from "../model/settings.ts";
import type { AdmittedBatch, Meter } from "../model/telemetry.ts";
import { SECOND_MS } from "../runtime/time.ts";
import type { Catalog } from "../settings/catalog.ts";
import { CounterTable } from "./counter-table.ts";

export const EVENT_OUTCOMES = ["accepted", "duplicate", "failed"] as const;
/** What a refused sender gets. `closed` means that its connection was cut off. */
export const REFUSAL_STATUSES = ["404", "413", "429", "503", "closed"] as const;
export const ATTEMPT_RESULTS = ["delivered", "retrying", "dead", "blocked"] as const;
export const LATENCY_BUCKETS_SECONDS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30, 300, 3600, 86_400, Infinity];

/** Where each group of counters starts in a row. */
export const SOURCE_COLUMNS = { events: 0, refusals: EVENT_OUTCOMES.length };
export const DESTINATION_COLUMNS = {
  attempts: 0,
  latencyMs: ATTEMPT_RESULTS.length,
  latencyBuckets: ATTEMPT_RESULTS.length + 1,
};

/** Every other cause is answered with 503. */
const STATUS_OF_CAUSE: Record<string, (typeof REFUSAL_STATUSES)[number]> = {
  archived: "404",
  too_large: "413",
  paused: "429",
  over_cap: "429",
  failed_limit: "429",
  untrusted_limit: "429",
  connections: "closed",
};

/** Counts this node's work in plain numbers. Names and labels are looked up only at a scrape. */
export class TrafficMeter implements Meter {
  readonly sources = new CounterTable(SOURCE_COLUMNS.refusals + REFUSAL_STATUSES.length);
  readonly destinations = new CounterTable(DESTINATION_COLUMNS.latencyBuckets + LATENCY_BUCKETS_SECONDS.length);
  readonly #catalog: Pick<Catalog, "require">;

  constructor(catalog: Pick<Catalog, "require">) {
    this.#catalog = catalog;
  }

  refused(source: Pick<Source, "id" | "workspaceId">, cause: string): void {
    this.sources.add(source, SOURCE_COLUMNS.refusals + REFUSAL_STATUSES.indexOf(STATUS_OF_CAUSE[cause] ?? "503"), 1);
  }

  admitted({ sourceId }: AdmittedBatch, { accepted, duplicates, failed }: Admitted): void {
    const source = this.#catalog.require("source", sourceId);
    const counts = { accepted, duplicate: duplicates, failed };
    EVENT_OUTCOMES.forEach((outcome, at) => void this.sources.add(source, SOURCE_COLUMNS.events + at, counts[outcome]));
  }

  attempted(destination: Destination, { delivery }: DueDelivery, { attempt, next }: AttemptResult): void {
    const { destinations } = this;
    const result = (ATTEMPT_RESULTS as readonly string[]).indexOf(next.status);
    if (result < 0) return;
    destinations.add(destination, DESTINATION_COLUMNS.attempts + result, 1);
    // A replay's age says nothing about how fast events get through.
    if (next.status !== "delivered" || attempt.cycle > 0) return;
    const latencyMs = Math.max(0, attempt.startedAt + attempt.durationMs - timeOfId(delivery.eventId));
    let bucket = 0;
    while (latencyMs > (LATENCY_BUCKETS_SECONDS[bucket] as number) * SECOND_MS) bucket++;
    destinations.add(destination, DESTINATION_COLUMNS.latencyBuckets + bucket, 1);
    destinations.add(destination, DESTINATION_COLUMNS.latencyMs, latencyMs);
  }
}
