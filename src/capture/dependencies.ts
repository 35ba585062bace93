import type { Bodies } from "../bodies/bodies.ts";
import type { Telemetry } from "../model/telemetry.ts";
import type { KeyFetcher } from "../providers/index.ts";
import type { HandlerAnswers } from "../responding/handler-answers.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Credentials } from "../secrets/credentials.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Store } from "../store/store.ts";

/** What the capture stage needs from the rest of the gateway. */
export interface CaptureDeps extends Telemetry {
  store: Pick<Store, "intake" | "stats" | "incidents" | "forWorkspace" | "diskUsage" | "hasRoomFor">;
  catalog: Catalog;
  credentials: Credentials;
  bodies: Bodies;
  handlerAnswers: HandlerAnswers;
  keyFetcher(workspaceName: string): KeyFetcher;
  clock: Clock;
  log: Log;
  publicUrl: string;
  maxBodyBytes: number;
}
