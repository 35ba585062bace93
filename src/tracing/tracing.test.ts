import { expect, test } from "vitest";
import { IdGenerator } from "../model/ids.ts";
import { Collector } from "./collector.ts";
import { readTracingSettings } from "./settings.ts";
import { SpanQueue } from "./span-queue.ts";
import { isSampled, sendersSpanOf } from "./trace-context.ts";

const read = (env: object): any => readTracingSettings({ OTEL_EXPORTER_OTLP_ENDPOINT: "http://otel:4318/", ...env });

test.each([
  [{}, { url: new URL("http://otel:4318/v1/traces"), protocol: "http/protobuf", sampleRatio: 1 }],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "https://a.test/in" }, { url: new URL("https://a.test/in") }],
  [{ OTEL_EXPORTER_OTLP_HEADERS: " a = Basic%20eA==, b=c d," }, { headers: ["a", "Basic eA==", "b", "c d"] }],
  [{ OTEL_EXPORTER_OTLP_HEADERS: "a=1", OTEL_EXPORTER_OTLP_TRACES_HEADERS: "b=2" }, { headers: ["b", "2"] }],
  [{ OTEL_TRACES_SAMPLER: "ParentBased_TraceIdRatio", OTEL_TRACES_SAMPLER_ARG: "0.05" }, { sampleRatio: 0.05 }],
  [{ OTEL_TRACES_SAMPLER: "always_off", OTEL_TRACES_SAMPLER_ARG: "1" }, { sampleRatio: 0 }],
  [
    { OTEL_SERVICE_NAME: "hooks", OTEL_RESOURCE_ATTRIBUTES: "service.name=other,team=a%2Cb" },
    { resource: { "service.name": "hooks", team: "a,b" } },
  ],
])("the variables %j are read", (env, settings) => {
  expect(JSON.parse(JSON.stringify(read(env)))).toMatchObject(JSON.parse(JSON.stringify(settings)));
});

test.each([{ OTEL_SDK_DISABLED: "TRUE" }, { OTEL_TRACES_EXPORTER: "none" }, { OTEL_EXPORTER_OTLP_ENDPOINT: " " }])(
  "%j turns tracing off",
  (env) => expect(read(env)).toBeUndefined(),
);

test.each([
  ["OTEL_EXPORTER_OTLP_ENDPOINT", "hush:4318"],
  ["OTEL_EXPORTER_OTLP_ENDPOINT", "https://user:hush@a.test"],
  ["OTEL_EXPORTER_OTLP_HEADERS", "authorization: hush"],
  ["OTEL_EXPORTER_OTLP_HEADERS", "authorization: Basic hush=="],
  ["OTEL_EXPORTER_OTLP_HEADERS", "a=hush%0D%0Ab: c"],
  ["OTEL_EXPORTER_OTLP_HEADERS", '"a=hush"'],
  ["OTEL_TRACES_SAMPLER_ARG", "5%"],
  ["OTEL_BSP_MAX_QUEUE_SIZE", "0"],
])("%s=%s is refused by name, without its value", (name, value) => {
  expect(() => read({ OTEL_TRACES_SAMPLER: "traceidratio", [name]: value })).toThrow(
    new RegExp(`^${name}: (?!.*hush)`),
  );
});

test("a collector's name that resolves to a link-local address is never dialled", async () => {
  const dialled: string[] = [];
  const dial = async (address: string): Promise<never> => {
    dialled.push(address);
    throw new Error("no socket is opened");
  };
  for (const address of ["169.254.1.1", "10.0.0.7"]) {
    const collector = new Collector(read({}), { resolve: async () => [address], dial });
    await collector.send([]);
    await collector.close();
  }
  expect(new Set(dialled)).toEqual(new Set(["10.0.0.7"]));
  expect(() => new Collector(read({ OTEL_EXPORTER_OTLP_ENDPOINT: "http://169.254.1.1" }), { dial })).toThrow(
    "link-local",
  );
});

test.each([0, 1000])("about the asked share of events is sampled, with the clock %i ms behind", (behindMs) => {
  const generator = new IdGenerator(() => 0);
  generator.next(1_800_000_000_000);
  const ids: any[] = Array.from({ length: 4000 }, () => generator.next(1_800_000_000_000 - behindMs));
  const sampled = (ratio: number) => ids.filter((id) => isSampled(id, ratio)).length;
  expect([sampled(0), sampled(1)]).toEqual([0, 4000]);
  // The ids are random, and this margin is over seven standard deviations.
  expect(Math.abs(sampled(0.25) - 1000)).toBeLessThan(200);
});

test.each([
  ["traceparent", `00-${"0".repeat(32)}-${"1".repeat(16)}-01`],
  ["traceparent", `00-${"1".repeat(32)}-${"1".repeat(16)}-01, secret`],
  ["x-name", "traceparent", `00-${"1".repeat(32)}-${"1".repeat(16)}-01`, ""],
])("the headers %s: %s name no span", (...headers) => {
  expect(sendersSpanOf(JSON.stringify(headers))).toBeUndefined();
});

test("a flood of one workspace's spans leaves room for another's", () => {
  const queue = new SpanQueue(100);
  for (const workspaceId of ["flood", "quiet"] as any[])
    for (let n = 0; n < 200; n++) if (queue.admits(workspaceId)) queue.add({ workspaceId } as any);
  expect([queue.length, queue.dropped]).toEqual([75 + 19, 400 - 94]);
});
