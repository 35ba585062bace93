import { messageOf } from "../runtime/log.ts";
import type { Tracing, TracingDeps } from "./tracing.ts";

export type { Tracing } from "./tracing.ts";

/**
 * Starts tracing if the variables name a collector, and loads its code only then. A platform may set these variables
 * for every program that it runs, so a value that cannot be used turns tracing off, and does not stop the gateway.
 */
export async function startTracing(deps: TracingDeps, env: NodeJS.ProcessEnv): Promise<Tracing | undefined> {
  if (!env.OTEL_EXPORTER_OTLP_ENDPOINT && !env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) return undefined;
  try {
    const settings = (await import("./settings.ts")).readTracingSettings(env);
    if (!settings) return undefined;
    const tracing = (await import("./tracing.ts")).assembleTracing(deps, settings);
    deps.log.info({ collector: settings.url.origin, sampleRatio: settings.sampleRatio }, "Tracing is on");
    return tracing;
  } catch (error) {
    deps.log.error({ cause: messageOf(error) }, "Tracing is off, because its settings cannot be used");
    return undefined;
  }
}
