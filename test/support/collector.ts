import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { type Received, startReceiver } from "./receiver.ts";

const valuesOf = (attributes: any[]) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

function spansIn({ body, headers }: Received): any[] {
  const { resourceSpans } = JSON.parse(String(headers["content-encoding"] === "gzip" ? gunzipSync(body) : body));
  return resourceSpans.flatMap(({ resource, scopeSpans }: any) =>
    scopeSpans[0].spans.map((span: any) => ({
      ...span,
      attributes: valuesOf(span.attributes),
      resource: valuesOf(resource.attributes),
    })),
  );
}

/** A loopback collector of OTLP in JSON, with the variables that send a gateway's traces to it at once. */
export async function startCollector() {
  const server = await startReceiver();
  const spans = () => server.requests.flatMap(spansIn);
  return {
    server,
    spans,
    variables: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1",
    },
    /** Waits until an event's trace has `count` spans, and returns them. */
    async traceOf(eventId: string, count: number) {
      const own = () => spans().filter(({ traceId }) => traceId === eventId.replaceAll("-", ""));
      await expect.poll(own).toHaveLength(count);
      return own();
    },
  };
}

export const traceparentOf = ({ traceId, spanId }: any) => `00-${traceId}-${spanId}-01`;
