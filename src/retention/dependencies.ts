import type { Signals } from "../coordination/signals.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Store } from "../store/store.ts";

/** What retention needs from the rest of the gateway. */
export interface RetentionDeps {
  store: Pick<Store, "retention" | "expiry" | "receipts" | "watermarks" | "meta" | "diskUsage" | "cluster">;
  catalog: Catalog;
  signals: Signals;
  clock: Clock;
  log: Log;
}
