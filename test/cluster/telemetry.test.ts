import { expect, test } from "vitest";
import { send } from "../support/api.ts";
import { joinNode, via } from "../support/cluster.ts";
import { startCollector, traceparentOf } from "../support/collector.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubRequest, githubSource } from "../support/github.ts";
import { scrape, sumOf } from "../support/metrics.ts";
import { startReceiver } from "../support/receiver.ts";

test("a trace spans the nodes that capture, attempt and retry, and the nodes' counters add up", async () => {
  const [collector, receiver] = [await startCollector(), await startReceiver(() => 500)];
  const named = (name: string) => ({ variables: { ...collector.variables, OTEL_SERVICE_NAME: name } });
  const first = await startTestGateway({}, named("first"));
  const source = await githubSource(first.api);
  const billing = await source.addDestination(receiver.url, { name: "billing", retryScheduleSeconds: [1, 1, 1] });
  const edge = await joinNode(first, { roles: "ingest,api" }, named("edge"));
  // The pause keeps the retry for the next node.
  receiver.respond = async () => {
    await first.api.patch(`/destinations/${billing.id}`, { paused: true });
    return 500;
  };
  const { id } = (await send(via(edge, source.ingestUrl), githubRequest({}))).body;
  await first.api.until("/deliveries", ({ data }) => data[0]?.status === "retrying");
  await collector.traceOf(id, 3);

  const scrapes = [await scrape(first), await scrape(edge)];
  const onEachNode = (...texts: string[]) => scrapes.map((series) => sumOf(series, ...texts));
  expect(onEachNode("hookhold_destination_attempts_total", '"billing"', '"retrying"')).toEqual([1, 0]);
  expect(onEachNode("hookhold_source_events_total", '"github"', '"accepted"')).toEqual([1, 0]);
  expect(onEachNode("hookhold_destination_failing", '"billing"')).toEqual([1, 1]);

  await first.stop();
  receiver.respond = () => 200;
  const second = await joinNode(edge, {}, named("second"));
  await second.api.patch(`/destinations/${billing.id}`, { paused: false });
  const spans = await collector.traceOf(id, 4);
  expect(spans.map(({ name, resource }) => `${name} on ${resource["service.name"]}`).sort()).toEqual([
    "admit on first",
    "attempt on first",
    "attempt on second",
    "capture on edge",
  ]);
  const capture = spans.find(({ name }) => name === "capture");
  for (const span of spans) expect(span.parentSpanId).toBe(span === capture ? undefined : capture.spanId);
  expect(receiver.requests.map(({ headers }) => headers.traceparent)).toEqual(
    spans.filter(({ name }) => name === "attempt").map(traceparentOf),
  );
});
