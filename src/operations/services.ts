import type { Bodies } from "../bodies/bodies.ts";
import type { Signals } from "../coordination/signals.ts";
import type { EgressAllow, EgressClient } from "../egress/index.ts";
import type { Telemetry } from "../model/telemetry.ts";
import type { KeyFetcher } from "../providers/index.ts";
import type { HandlerAnswers } from "../responding/handler-answers.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Credentials } from "../secrets/credentials.ts";
import type { Sealer } from "../secrets/sealer.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Shaper } from "../shaping/shaper.ts";
import type { SinkPool } from "../sinks/pool.ts";
import type { Store } from "../store/store.ts";

/** Everything that a running gateway gives its operations. Pipeline stages declare smaller interfaces of their own. */
export interface Services extends Telemetry {
  store: Store;
  catalog: Catalog;
  sealer: Sealer;
  credentials: Credentials;
  bodies: Bodies;
  shaper: Shaper;
  signals: Signals;
  handlerAnswers: HandlerAnswers;
  egress: EgressClient;
  egressAllow: EgressAllow;
  sinks: SinkPool;
  /** Fetches a provider's public keys for a workspace, through the egress guard. */
  keyFetcher(workspaceName: string): KeyFetcher;
  clock: Clock;
  /** From 0 up to 1. Only for jitter. */
  random(): number;
  log: Log;
  /** Without a trailing slash. */
  publicUrl: string;
  maxBodyBytes: number;
}
