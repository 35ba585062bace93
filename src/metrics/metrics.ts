import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { ALERT_KINDS } from "../model/alert.ts";
import { timeOfId } from "../model/ids.ts";
import type { Totals } from "../model/stats.ts";
import type { Clock } from "../runtime/clock.ts";
import { MINUTE_MS, SECOND_MS } from "../runtime/time.ts";
import { VERSION } from "../runtime/version.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Store } from "../store/store.ts";
import type { Tracing } from "../tracing/index.ts";
import { NamedSeries } from "./named-series.ts";
import type { TrafficMeter } from "./traffic-meter.ts";

const INGEST_STATUSES = [200, 404, 413, 429, 503];
const ANSWER_BUCKETS_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
/**
 * Shorter than Prometheus's default scrape timeout, so that a scrape reports an unresponsive database instead of timing
 * out.
 */
const STORE_PATIENCE_MS = 5 * SECOND_MS;
/**
 * How long a destination with no backlog still counts as failing. A route's `maxAgeSeconds` can skip each delivery
 * moments after it fails, so an empty backlog does not show a recovery. It outlasts the 5 minutes of the example rule.
 */
const FAILURE_REMEMBERED_MS = 15 * MINUTE_MS;

interface Dependencies {
  store: Pick<Store, "stats" | "diskUsage">;
  catalog: Catalog;
  clock: Clock;
  meter: TrafficMeter;
  spanCounts: Tracing["spanCounts"] | undefined;
}

type Value = number | { label: string; values: Record<string, number> };

/**
 * Prometheus metrics. The series in this file are fixed, and `NamedSeries` adds those by source and destination. Only
 * answers to senders are counted here. The rest is read at each scrape, from counters that the store keeps anyway.
 */
export class Metrics {
  readonly contentType = Registry.PROMETHEUS_CONTENT_TYPE;
  readonly #deps: Dependencies;
  readonly #named: NamedSeries;
  readonly #answers = new Map(INGEST_STATUSES.map((status) => [status, 0]));
  readonly #answerSeconds = new Histogram({
    name: "hookhold_ingest_duration_seconds",
    help: "From a request's headers to its answer, on this node.",
    buckets: ANSWER_BUCKETS_SECONDS,
    registers: [],
  });

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#named = new NamedSeries(deps.catalog, deps.meter);
  }

  countAnswer(status: number, durationMs: number): void {
    this.#answers.set(status, (this.#answers.get(status) ?? 0) + 1);
    this.#answerSeconds.observe(durationMs / SECOND_MS);
  }

  async render({ withNames }: { withNames: boolean }): Promise<string> {
    const { store, catalog, clock } = this.#deps;
    const [totals, problems] = await Promise.all([
      this.#patiently(store.stats.totals(catalog.all("workspace").map(({ id }) => id))),
      withNames ? this.#patiently(store.stats.problems(clock.now() - FAILURE_REMEMBERED_MS)) : undefined,
    ]);
    const registry = new Registry();
    registry.registerMetric(this.#answerSeconds);
    this.#addNode(registry, totals !== undefined);
    if (totals) addInstall(registry, totals, clock.now());
    return (await registry.metrics()) + (withNames ? this.#named.render(problems, clock.now()) : "");
  }

  /** Undefined if the store fails, or does not answer in time. */
  #patiently<Result>(reading: Promise<Result>): Promise<Result | undefined> {
    return new Promise((resolve) => {
      const cancel = this.#deps.clock.after(STORE_PATIENCE_MS, () => resolve(undefined));
      reading.then(resolve, () => resolve(undefined)).finally(cancel);
    });
  }

  #addNode(registry: Registry, storeIsUp: boolean): void {
    const add = adderTo(registry);
    const { user, system } = process.cpuUsage();
    add("hookhold_build_info", "The version that this node runs.", by("version", { [VERSION]: 1 }));
    add("hookhold_store_up", "1 if this node could read the store for this scrape.", Number(storeIsUp));
    add(
      "hookhold_ingest_requests_total",
      "This node's answers to senders.",
      by("status", Object.fromEntries(this.#answers)),
    );
    add(
      "hookhold_event_loop_busy_seconds_total",
      "Time that the main thread was not idle.",
      performance.eventLoopUtilization().active / SECOND_MS,
    );
    // prom-client's own process metrics would keep a timer running while idle.
    add("process_cpu_seconds_total", "User and system CPU time.", (user + system) / 1e6);
    add("process_resident_memory_bytes", "Resident memory.", process.memoryUsage.rss());
    add("process_start_time_seconds", "When the process started.", Math.round(performance.timeOrigin / SECOND_MS));
    const { spanCounts } = this.#deps;
    if (spanCounts) {
      const { exported, dropped } = spanCounts;
      add("hookhold_trace_spans_total", "This node's sampled spans, by fate.", by("fate", { exported, dropped }));
    }
    const disk = this.#deps.store.diskUsage();
    if (!disk) return;
    add("hookhold_disk_free_bytes", "Free space on the data directory's disk.", disk.freeBytes);
    add("hookhold_disk_reserve_bytes", "With less than this free, senders get 503.", disk.reserveBytes);
  }
}

/** These metrics describe the whole install, so every node reports the same values. */
function addInstall(registry: Registry, totals: Totals, now: number): void {
  const add = adderTo(registry);
  const { sums, backlog, openAlerts } = totals;
  const { verified, authenticated, unattempted, failed, delivered, dead, blocked } = sums;
  const age = (id: Totals["oldestOpenId" | "oldestPendingId"]): number =>
    id ? Math.max(0, now - timeOfId(id)) / SECOND_MS : 0;
  const alerts = Object.fromEntries(ALERT_KINDS.map((kind) => [kind, openAlerts.get(kind) ?? 0]));

  add(
    "hookhold_verdicts_total",
    "Events checked, by verdict.",
    by("state", { verified, authenticated, unattempted, failed }),
  );
  add("hookhold_events_accepted_total", "Events that went on to routing.", sums.accepted);
  add("hookhold_events_duplicate_total", "Events that repeated an earlier one.", sums.duplicate);
  add("hookhold_oldest_pending_event_age_seconds", "Age of the oldest unchecked event.", age(totals.oldestPendingId));
  add("hookhold_attempts_total", "Delivery attempts.", sums.attempts);
  add("hookhold_attempt_seconds_total", "Time spent in attempts.", sums.attemptDurationMs / SECOND_MS);
  add(
    "hookhold_deliveries_ended_total",
    "Deliveries that an attempt ended.",
    by("status", { delivered, dead, blocked }),
  );
  add("hookhold_deliveries_skipped_total", "Deliveries that a route's rules skipped.", sums.skipped);
  add(
    "hookhold_first_deliveries_total",
    "Deliveries that arrived without a replay.",
    delivered - sums.deliveredInReplay,
  );
  add("hookhold_first_delivery_seconds_total", "Their time from capture to 2xx.", sums.deliveryLatencyMs / SECOND_MS);
  add("hookhold_deliveries", "Deliveries that are not settled.", by("status", backlog));
  add("hookhold_oldest_open_delivery_age_seconds", "Age of the oldest open delivery.", age(totals.oldestOpenId));
  add("hookhold_destinations_down", "Destinations that are down, with deliveries waiting.", totals.destinationsDown);
  add("hookhold_alerts_open", "Open alerts, in all workspaces.", by("kind", alerts));
  add("hookhold_notifications_waiting", "Notifications that no channel has taken yet.", totals.notificationsWaiting);
}

function by(label: string, values: Record<string, number>): Value {
  return { label, values };
}

function adderTo(registry: Registry): (name: string, help: string, value: Value) => void {
  return (name, help, value) => {
    const options = { name, help, labelNames: typeof value === "number" ? [] : [value.label], registers: [registry] };
    const metric: Pick<Counter, "inc"> = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
    if (typeof value === "number") return metric.inc(value);
    for (const [text, count] of Object.entries(value.values)) metric.inc({ [value.label]: text }, count);
  };
}
