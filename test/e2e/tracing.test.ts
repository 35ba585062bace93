import { describe, expect, it } from "vitest";
import { startCollector, traceparentOf } from "../support/collector.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { GITHUB_SECRET, githubSource } from "../support/github.ts";
import { scrape } from "../support/metrics.ts";
import { startReceiver } from "../support/receiver.ts";

const SENDERS_SPAN = { traceId: "4bf92f3577b34da6a3ce929d0e0e4736", spanId: "00f067aa0ba902b7" };
const headers = { TraceParent: traceparentOf(SENDERS_SPAN), tracestate: "vendor=1" };
const ERROR = 2;

describe("tracing", () => {
  it("puts capture, admit and each attempt in one trace, across a restart, and holds no secret", async () => {
    const [clock, collector, receiver] = [new FakeClock(), await startCollector(), await startReceiver(() => 503)];
    const variables = {
      ...collector.variables,
      OTEL_SERVICE_NAME: "hooks",
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20collector-key",
    };
    // Only the receiver is allowed: the collector needs no entry, and gives destinations none.
    const gateway = await startTestGateway({ egressAllow: `127.0.0.1:${receiver.port}` }, { clock, variables });
    const { api } = gateway;
    const source = await githubSource(api);
    await expect(source.addDestination(collector.server.url)).rejects.toThrow("HOOKHOLD_EGRESS_ALLOW");
    const settings = { name: "billing", retryScheduleSeconds: [60], headers: { "x-key": "receiver-key" } };
    const { signingSecret } = await source.addDestination(`${receiver.url}/private-path`, settings);
    const id = await source.send({ card: "payload-text" }, { id: "one", headers });
    await api.until(`/deliveries?eventId=${id}`, ({ data }) => data[0]?.status === "retrying");
    await collector.traceOf(id, 3);

    await gateway.restart();
    receiver.respond = () => 200;
    clock.advance(120_000);
    const [capture, admit, first, second] = await collector.traceOf(id, 4);
    expect(capture).toMatchObject({ name: "capture", links: [], resource: { "service.name": "hooks" } });
    expect(capture.parentSpanId).toBeUndefined();
    expect([admit, first, second]).toMatchObject([
      { name: "admit", links: [SENDERS_SPAN], attributes: { "hookhold.event.outcome": "accepted" } },
      { status: { code: ERROR }, attributes: { "http.response.status_code": 503, "error.type": "overloaded" } },
      { status: { code: 0 }, attributes: { "hookhold.attempt.number": 2, "hookhold.destination.name": "billing" } },
    ]);
    for (const span of [admit, first, second]) expect(span.parentSpanId).toBe(capture.spanId);
    expect(first.spanId).not.toBe(second.spanId);
    expect(receiver.requests.map(({ headers }) => [headers.traceparent, headers.tracestate])).toEqual([
      [traceparentOf(first), undefined],
      [traceparentOf(second), undefined],
    ]);

    const [, duplicate] = await collector.traceOf(await source.send({ card: "payload-text" }, { id: "one" }), 2);
    expect(duplicate.attributes["hookhold.event.outcome"]).toBe("duplicate");
    const [, forged] = await collector.traceOf(await source.send({}, { secret: "wrong", headers }), 2);
    expect(forged).toMatchObject({ status: { code: ERROR }, links: [] });

    const { requests } = collector.server;
    expect(requests[0]).toMatchObject({ url: "/v1/traces", headers: { authorization: "Bearer collector-key" } });
    const token = source.ingestUrl.split("/").at(-1);
    for (const secret of [token, GITHUB_SECRET, signingSecret, "payload-text", "receiver-key", "private-path"])
      expect(requests.map(({ text }) => text).join()).not.toContain(secret);
    expect(gateway.logs.join()).not.toContain("collector-key");
  });

  it("lets no sender force sampling, and forwards the sender's context while it is off", async () => {
    const [collector, receiver] = [await startCollector(), await startReceiver()];
    const variables = { ...collector.variables, OTEL_TRACES_SAMPLER: "parentbased_always_off" };
    const gateway = await startTestGateway({}, { variables });
    const source = await githubSource(gateway.api);
    await source.addDestination(receiver.url);
    const id = await source.send({}, { headers });
    await receiver.received(1);

    variables.OTEL_EXPORTER_OTLP_PROTOCOL = "grpc";
    await gateway.restart();
    expect(gateway.logs.join()).toMatch(/OTEL_EXPORTER_OTLP_PROTOCOL: gRPC is not supported.*Tracing is off/);
    await source.send({}, { headers });
    const [unsampled, untraced] = await receiver.received(2);
    expect(unsampled.headers.traceparent).toMatch(new RegExp(`^00-${id.replaceAll("-", "")}-[\\da-f]{16}-00$`));
    expect(untraced.headers).toMatchObject({ traceparent: headers.TraceParent, tracestate: "vendor=1" });
    expect(collector.server.connections).toBe(0);
  });

  it("keeps a bounded queue while the collector fails, and neither delivery nor a stop waits for it", async () => {
    const [clock, collector, receiver] = [new FakeClock(), await startCollector(), await startReceiver()];
    collector.server.respond = () => 503;
    // A stop that waited for this timeout would outlast the test's own.
    const variables = { ...collector.variables, OTEL_BSP_MAX_QUEUE_SIZE: "8", OTEL_EXPORTER_OTLP_TIMEOUT: "600000" };
    const gateway = await startTestGateway({}, { clock, variables });
    const source = await githubSource(gateway.api);
    await source.addDestination(receiver.url);
    for (let n = 0; n < 4; n++) await source.send({ n });
    const spans = async (fate: string) => (await scrape(gateway))[`hookhold_trace_spans_total{fate="${fate}"}`];
    await expect.poll(() => spans("dropped")).toBe(12 - 6);
    await expect.poll(() => gateway.logs.filter((line) => line.includes("not taking traces"))).toHaveLength(1);
    expect([receiver.requests.length, collector.server.requests.length]).toEqual([4, 1]);

    collector.server.respond = () => 200;
    clock.advance(1000);
    await expect.poll(() => spans("exported")).toBe(6);

    collector.server.respond = () => undefined;
    await source.send({});
    await Promise.all([receiver.received(5), collector.server.received(8)]);
    await gateway.stop();
  });
});
