// Reads OpenTelemetry's standard variables. No error quotes a value, which may hold a credential.
import { readFileSync } from "node:fs";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { readEnv } from "../runtime/environment.ts";
import { messageOf } from "../runtime/log.ts";

export interface TracingSettings {
  url: URL;
  protocol: "http/protobuf" | "http/json";
  /** Name, value, name, value… */
  headers: string[];
  gzip: boolean;
  timeoutMs: number;
  /** PEM certificates to trust for the collector. */
  ca: string | undefined;
  /** The share of events to trace, from 0 to 1. */
  sampleRatio: number;
  resource: Record<string, string>;
  exportEveryMs: number;
  maxQueuedSpans: number;
  maxBatchSpans: number;
}

/** Hookhold starts each trace, so a span never has a remote parent, and a `parentbased_` sampler is its root sampler. */
const SAMPLERS = ["always_on", "always_off", "traceidratio"].flatMap((name) => [name, `parentbased_${name}`]);

/** Undefined if the variables turn tracing off. Throws an error that names the variable if one cannot be used. */
export function readTracingSettings(env: NodeJS.ProcessEnv): TracingSettings | undefined {
  function read<Value>(name: string, parse: (text: string) => Value): Value | undefined {
    try {
      const text = readEnv(env, name);
      return text === undefined ? undefined : parse(text);
    } catch (error) {
      throw new Error(`${name}: ${messageOf(error)}`);
    }
  }
  /** An exporter's variable for traces overrides the one for all signals. */
  const readExporter = <Value>(name: string, parse: (text: string) => Value): Value | undefined =>
    read(`OTEL_EXPORTER_OTLP_TRACES_${name}`, parse) ?? read(`OTEL_EXPORTER_OTLP_${name}`, parse);

  if (read("OTEL_SDK_DISABLED", (text) => text.toLowerCase() === "true")) return undefined;
  if (read("OTEL_TRACES_EXPORTER", parseExporters) === "none") return undefined;
  const url = read("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", parseUrl) ?? read("OTEL_EXPORTER_OTLP_ENDPOINT", parseBaseUrl);
  if (!url) return undefined;
  readExporter("CLIENT_CERTIFICATE", () => {
    throw new Error("client certificates are not supported. Send to a local collector that has one");
  });

  const sampler = read("OTEL_TRACES_SAMPLER", oneOf(SAMPLERS)) ?? "always_on";
  const serviceName = read("OTEL_SERVICE_NAME", String);
  return {
    url,
    protocol: readExporter("PROTOCOL", parseProtocol) ?? "http/protobuf",
    headers: readExporter("HEADERS", parseHeaders) ?? [],
    gzip: readExporter("COMPRESSION", oneOf(["gzip", "none"])) === "gzip",
    timeoutMs: readExporter("TIMEOUT", upTo(600_000)) ?? 10_000,
    ca: readExporter("CERTIFICATE", (path) => readFileSync(path, "utf8")),
    sampleRatio: sampler.endsWith("traceidratio")
      ? (read("OTEL_TRACES_SAMPLER_ARG", parseRatio) ?? 1)
      : Number(sampler.endsWith("always_on")),
    resource: {
      ...Object.fromEntries(read("OTEL_RESOURCE_ATTRIBUTES", parsePairs) ?? []),
      ...(serviceName && { "service.name": serviceName }),
    },
    exportEveryMs: read("OTEL_BSP_SCHEDULE_DELAY", upTo(600_000)) ?? 1000,
    maxQueuedSpans: read("OTEL_BSP_MAX_QUEUE_SIZE", upTo(1_000_000)) ?? 8192,
    maxBatchSpans: read("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", upTo(10_000)) ?? 512,
  };
}

function parseExporters(text: string): "otlp" | "none" {
  return text.split(",").some((name) => name.trim().toLowerCase() === "otlp") ? "otlp" : oneOf(["otlp", "none"])(text);
}

function parseUrl(text: string): URL {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Error("expected an http:// or https:// URL, such as http://localhost:4318");
  const url = new URL(text);
  if (url.username || url.password) throw new Error("give credentials in OTEL_EXPORTER_OTLP_HEADERS, not in the URL");
  return url;
}

function parseBaseUrl(text: string): URL {
  const url = parseUrl(text);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/v1/traces`;
  return url;
}

function parseProtocol(text: string): TracingSettings["protocol"] {
  if (text.toLowerCase() === "grpc")
    throw new Error("gRPC is not supported. Use http/protobuf, and the collector's HTTP port, which is usually 4318");
  return oneOf(["http/protobuf", "http/json"])(text);
}

/** Reads `name=value,name=value`, in which each part is percent-encoded. */
function parsePairs(text: string): [string, string][] {
  return text
    .split(",")
    .filter((pair) => pair.trim() !== "")
    .map((pair) => {
      const at = pair.indexOf("=");
      const name = pair.slice(0, Math.max(at, 0)).trim();
      if (name === "") throw new Error("expected name=value pairs, separated by commas");
      return [decodeURIComponent(name), decodeURIComponent(pair.slice(at + 1).trim())];
    });
}

function parseHeaders(text: string): string[] {
  return parsePairs(text).flatMap(([name, value]) => {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new Error("a header has a character that HTTP does not allow. Write each as name=value");
    }
    return [name, value];
  });
}

function parseRatio(text: string): number {
  if (Number(text) >= 0 && Number(text) <= 1) return Number(text);
  throw new Error("expected a number from 0 to 1, such as 0.05");
}

function upTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= max) return Number(text);
    throw new Error(`expected a whole number from 1 to ${max}`);
  };
}

function oneOf<const Choice extends string>(choices: Choice[]): (text: string) => Choice {
  return (text) => {
    const choice = choices.find((one) => one === text.toLowerCase());
    if (choice) return choice;
    throw new Error(`expected one of ${choices.join(", ")}`);
  };
}
