import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Gate } from "../http/sign-in/gate.ts";
import type { Metrics } from "./metrics.ts";

export type MetricsHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

interface Access {
  gate: Pick<Gate, "hasAdminKey">;
  /** A key that reads the metrics and nothing else. It is too long to guess, so guesses at it need no limit. */
  metricsKey: string | undefined;
  /** Whether a request without a key may read the series that hold no names. */
  isOpen: boolean;
}

const NAMES_WITHHELD = "# Series by source and destination need HOOKHOLD_METRICS_KEY or the admin key.\n";

/**
 * Serves the metrics outside the API, so that they work on a node of any role and while the store is down. Names need
 * a key even on the admin listener, because the users of every workspace can reach that address.
 */
export function serveMetrics(metrics: Metrics, { gate, metricsKey, isOpen }: Access): MetricsHandler {
  const hashOf = (key: string): Buffer => hash("sha256", key, "buffer");
  const hasMetricsKey = ({ headers: { authorization = "" } }: IncomingMessage): boolean =>
    metricsKey !== undefined && timingSafeEqual(hashOf(authorization.replace(/^Bearer +/i, "")), hashOf(metricsKey));

  return async (request, response) => {
    const hasKey = hasMetricsKey(request) || gate.hasAdminKey(request);
    if (!hasKey && !isOpen) {
      const problem = { status: 401, code: "unauthorized", detail: "Metrics need the metrics key or the admin key." };
      response.writeHead(401, { "content-type": "application/problem+json", "www-authenticate": "Bearer" });
      response.end(JSON.stringify(problem));
      return;
    }
    const text = (await metrics.render({ withNames: hasKey })) + (hasKey ? "" : NAMES_WITHHELD);
    response.writeHead(200, { "content-type": metrics.contentType, "cache-control": "no-store" }).end(text);
  };
}
