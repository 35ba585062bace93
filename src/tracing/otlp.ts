// Encodes spans as an OTLP request, with OpenTelemetry's own encoders.
import { randomUUID } from "node:crypto";
import { type HrTime, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { SECOND_MS } from "../runtime/time.ts";
import { VERSION } from "../runtime/version.ts";
import type { TracingSettings } from "./settings.ts";
import type { Span } from "./span.ts";

type ReadableSpan = Parameters<typeof ProtobufTraceSerializer.serializeRequest>[0][number];

export interface Encoder {
  contentType: string;
  encode(spans: Span[]): Buffer;
}

const KINDS = { capture: SpanKind.SERVER, admit: SpanKind.INTERNAL, attempt: SpanKind.CLIENT };
const SCOPE = { name: "hookhold", version: VERSION };
const traceFlags = TraceFlags.SAMPLED;

export function otlpEncoder({ protocol, resource: given }: TracingSettings): Encoder {
  const isJson = protocol === "http/json";
  const serializer = isJson ? JsonTraceSerializer : ProtobufTraceSerializer;
  const defaults = { "service.name": "hookhold", "service.version": VERSION, "service.instance.id": randomUUID() };
  const resource = resourceFromAttributes({ ...defaults, ...given });

  function readable(span: Span): ReadableSpan {
    const { name, traceId, spanId, parentSpanId, startedAt, durationMs, attributes, errorType, link } = span;
    return {
      name,
      kind: KINDS[name],
      spanContext: () => ({ traceId, spanId, traceFlags }),
      parentSpanContext: parentSpanId ? { traceId, spanId: parentSpanId, traceFlags } : undefined,
      startTime: hrTimeOf(startedAt),
      endTime: hrTimeOf(startedAt + durationMs),
      duration: hrTimeOf(durationMs),
      status: { code: errorType ? SpanStatusCode.ERROR : SpanStatusCode.UNSET },
      attributes: errorType ? { ...attributes, "error.type": errorType } : attributes,
      links: link ? [{ context: { ...link, traceFlags: TraceFlags.NONE, isRemote: true } }] : [],
      events: [],
      ended: true,
      resource,
      instrumentationScope: SCOPE,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  }

  return {
    contentType: isJson ? "application/json" : "application/x-protobuf",
    encode: (spans) => Buffer.from(serializer.serializeRequest(spans.map(readable)) as Uint8Array),
  };
}

function hrTimeOf(ms: number): HrTime {
  return [Math.floor(ms / SECOND_MS), Math.round((ms % SECOND_MS) * 1e6)];
}
