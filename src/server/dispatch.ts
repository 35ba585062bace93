import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { FastifyInstance } from "fastify";
import type { Ingest } from "../capture/ingest.ts";
import { normalizeRequestUrl } from "../capture/ingest-path.ts";
import type { Config } from "../config/config.ts";
import { DOCTOR_PROBE_PATH } from "../feed/install-proof.ts";
import type { Metrics } from "../metrics/metrics.ts";
import type { MetricsHandler } from "../metrics/serve-metrics.ts";
import { INGEST_PREFIX } from "../model/settings.ts";
import type { Handler } from "./http-server.ts";

export interface Surfaces {
  roles: Config["roles"];
  ingest?: Ingest;
  api?: FastifyInstance;
  scrape?: MetricsHandler;
  metrics: Metrics;
  /** Answers the challenge of `hookhold doctor`. */
  prove(challenge: string): string;
  /** Why the node cannot take requests, if it cannot. */
  whyNotReady(): Promise<string | undefined>;
}

/** Routes each request by its path to ingest, the health checks, the metrics or the API. */
export function dispatch({ roles, ingest, api, scrape, metrics, prove, whyNotReady }: Surfaces): Handler {
  return async (request, response, awaitsContinue) => {
    const url = normalizeRequestUrl(request.url ?? "");
    request.url = url;
    if (ingest && url.startsWith(DOCTOR_PROBE_PATH)) {
      response.setHeader("x-hookhold-install", prove(url.slice(DOCTOR_PROBE_PATH.length)));
      return answer(response, 200, { status: "ok" });
    }
    if (ingest && url.startsWith(INGEST_PREFIX)) {
      const startedAt = performance.now();
      await ingest.handle(request, response, awaitsContinue);
      // A wait for the handler's answer is left out, so that a slow handler does not read as a slow gateway.
      const durationMs = performance.now() - startedAt - ingest.heldMsOf(response);
      if (response.headersSent) metrics.countAnswer(response.statusCode, durationMs);
      return;
    }
    // These answers can be large, so a pipelined request waits until the client has read the answer before it.
    if (!response.socket) await once(response, "socket");
    const [path] = url.split("?", 1);
    if (scrape && path === "/metrics") return scrape(request, response);
    if (path === "/healthz") return answer(response, 200, { status: "ok" });
    if (path === "/readyz") {
      const reason = await whyNotReady();
      return reason
        ? answer(response, 503, { status: "not_ready", reason })
        : answer(response, 200, { status: "ready" });
    }
    if (!roles.has("ingest") && url.startsWith(INGEST_PREFIX)) {
      // A load balancer sent this to the wrong node, and a retry may reach the right one. Many senders never retry
      // after a 404.
      response.setHeader("retry-after", "1");
      return answer(response, 503, { status: 503, code: "unavailable", detail: "This node lacks the ingest role." });
    }
    // Each node has its own metrics, whatever its roles.
    if (!api || !(roles.has("api") || path === "/metrics"))
      return answer(response, 404, {
        status: 404,
        code: "not_found",
        detail: "This address does not serve that path.",
      });
    if (awaitsContinue) response.writeContinue();
    api.routing(request, response);
  };
}

function answer(response: ServerResponse, status: number, body: object): void {
  response
    .writeHead(status, {
      "content-type": "application/json",
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    })
    .end(JSON.stringify(body));
}
