import type { Tracer } from "../model/telemetry.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Catalog } from "../settings/catalog.ts";
import { Collector, type CollectorEgress } from "./collector.ts";
import { EventTracer } from "./event-tracer.ts";
import type { TracingSettings } from "./settings.ts";
import { SpanExporter } from "./span-exporter.ts";
import { SpanQueue } from "./span-queue.ts";

export interface TracingDeps {
  catalog: Pick<Catalog, "require">;
  clock: Clock;
  log: Log;
  egressOptions: CollectorEgress;
}

export interface Tracing {
  tracer: Tracer;
  spanCounts: Pick<SpanQueue, "exported" | "dropped">;
  stop(): Promise<void>;
}

export function assembleTracing(deps: TracingDeps, settings: TracingSettings): Tracing {
  const queue = new SpanQueue(settings.maxQueuedSpans);
  const collector = new Collector(settings, deps.egressOptions);
  const exporter = new SpanExporter({ ...deps, queue, collector }, settings);
  return { tracer: new EventTracer(deps, queue, settings.sampleRatio), spanCounts: queue, stop: () => exporter.stop() };
}
