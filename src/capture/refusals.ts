import type { IncidentReport } from "../model/alert.ts";
import type { SourceId } from "../model/ids.ts";
import type { Meter } from "../model/telemetry.ts";
import { BackgroundLoop, type Next } from "../runtime/background-loop.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Store } from "../store/store.ts";
import type { SourceRef } from "./source-ref.ts";

/** Why a source refuses requests, as its alert and the log say it. */
const CAUSES = {
  archived: "The source is archived, so senders get 404.",
  paused: "The source is paused, so senders get 429.",
  over_cap: "The workspace has reached its monthly event cap, so senders get 429.",
  failed_limit: "The source keeps as many failed events as maxFailedBytes allows, so further ones get 429.",
  untrusted_limit:
    "The source keeps as many duplicates, handshakes and unverified events as maxUntrustedBytes allows, so further ones get 429.",
  overloaded: "The source has used its share of the memory for arriving requests, so senders get 503.",
  connections: "The source has used its share of the connections, so unfinished requests are cut off.",
  disk_share: "The disk is nearly full and the source has used its share of what is left, so senders get 503.",
  disk_full: "The disk is nearly full, so senders get 503.",
  store_unavailable: "The store is unavailable, so senders get 503.",
  key_unavailable: "The provider's key cannot be fetched, so senders get 503.",
};
export type RefusalCause = keyof typeof CAUSES;

const REPORT_EVERY_MS = 5000;
const LOG_EVERY_MS = 10_000;
/** A flood over thousands of sources must not flood the log. */
const MAX_LINES_PER_PERIOD = 20;
const REPORTS_AT_ONCE = 100;

interface Dependencies {
  store: Pick<Store, "incidents">;
  meter: Meter;
  clock: Clock;
  log: Log;
}

/**
 * Logs refusals, and reports them for the `capture_refused` alert. The first is reported at once, and later ones are
 * summed, so a flood costs one write for each source every few seconds. Sums are kept while the store is down.
 */
export class Refusals {
  readonly #deps: Dependencies;
  readonly #loop: BackgroundLoop;
  readonly #unreported = new Map<SourceId, IncidentReport>();
  #isReporting = false;
  /** The sources and causes that were logged in this period. */
  readonly #logged = new Set<string>();
  #periodStartMs = Number.NEGATIVE_INFINITY;
  #unlogged = 0;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#loop = new BackgroundLoop("Reporting refused requests", deps, () => this.#step());
  }

  /** `error` goes only to the operator's log. It is kept out of the alert, which the workspace's users can read. */
  note(source: SourceRef, cause: RefusalCause, error?: string): void {
    const { id: subjectId, workspaceId } = source;
    const count = (this.#unreported.get(subjectId)?.count ?? 0) + 1;
    const at = this.#deps.clock.now();
    const kind = "capture_refused";
    this.#unreported.set(subjectId, { workspaceId, kind, subjectId, count, detail: CAUSES[cause], at });
    if (!this.#isReporting) this.#loop.wake();
    this.#isReporting = true;
    this.#deps.meter.refused(source, cause);
    this.log(source, cause, error);
  }

  log(source: SourceRef | undefined, cause: RefusalCause, error?: string): void {
    const { clock, log } = this.#deps;
    if (clock.monotonicMs() - this.#periodStartMs >= LOG_EVERY_MS) {
      this.#periodStartMs = clock.monotonicMs();
      this.#logged.clear();
    }
    const key = `${source?.id} ${cause}`;
    if (this.#logged.has(key) || this.#logged.size >= MAX_LINES_PER_PERIOD) {
      this.#unlogged++;
      return;
    }
    this.#logged.add(key);
    const fields = { sourceId: source?.id, reason: cause, cause: error, refusalsNotLogged: this.#unlogged };
    this.#unlogged = 0;
    if (cause === "store_unavailable" || cause === "disk_full")
      log.error(
        { ...fields, cause: error ?? "the disk is nearly full" },
        "Requests cannot be stored, and are answered with 503",
      );
    else log.warn(fields, `A request was refused. ${CAUSES[cause]}`);
  }

  /** Makes one last attempt to report what is left. */
  async stop(): Promise<void> {
    await this.#loop.stop();
    await this.#reportAll().catch(() => {});
  }

  async #step(): Promise<Next> {
    this.#isReporting = this.#unreported.size > 0;
    if (!this.#isReporting) return "idle";
    await this.#reportAll();
    return { afterMs: REPORT_EVERY_MS };
  }

  async #reportAll(): Promise<void> {
    const ids = [...this.#unreported.keys()];
    while (ids.length > 0) {
      const results = await Promise.allSettled(ids.splice(0, REPORTS_AT_ONCE).map((id) => this.#report(id)));
      for (const result of results) if (result.status === "rejected") throw result.reason;
    }
  }

  async #report(id: SourceId): Promise<void> {
    const report = this.#unreported.get(id) as IncidentReport;
    // The report carries the time of writing. With the time of the refusal, it could be too old to open an alert after
    // an outage.
    await this.#deps.store.incidents.report({ ...report, at: this.#deps.clock.now() });
    const latest = this.#unreported.get(id) as IncidentReport;
    if (latest === report) this.#unreported.delete(id);
    else latest.count -= report.count;
  }
}
