import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { startServer } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { freshSettings } from "../support/settings.ts";

/** Node's debug output names each module that it loads. */
const TRACING_CODE = /dist\/cli\/tracing-\w+\.js/;

test("the built gateway loads no tracing code unless a collector is named", async () => {
  const server = await startServer(await freshSettings(), { env: { NODE_DEBUG: "esm" } });
  await (await githubSource(server.api)).send({});
  const { stderr } = await server.kill("SIGTERM");
  expect(stderr).toMatch(/dist\/cli\/gateway-\w+\.js/);
  expect(stderr).not.toMatch(TRACING_CODE);
});

test("the built gateway sends protobuf to a collector by name, and exits although the collector hangs", async () => {
  const collector = await startReceiver(() => undefined);
  const env = {
    NODE_DEBUG: "esm",
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://localhost:${collector.port}/otlp/`,
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    OTEL_EXPORTER_OTLP_TIMEOUT: "600000",
    OTEL_BSP_SCHEDULE_DELAY: "600000",
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "2",
  };
  // A private collector is reached directly, so this proxy, which is not running, is never used.
  const server = await startServer({ ...(await freshSettings()), egressProxy: "http://127.0.0.1:9" }, { env });
  const id = await (await githubSource(server.api)).send({});
  const [{ url, headers, body }] = await collector.received(1);
  expect([url, headers["content-type"]]).toEqual(["/otlp/v1/traces", "application/x-protobuf"]);
  expect(gunzipSync(body).includes(Buffer.from(id.replaceAll("-", ""), "hex"))).toBe(true);
  expect(await server.kill("SIGTERM")).toMatchObject({ code: 0, stderr: expect.stringMatching(TRACING_CODE) });
});

test("a gateway sends the spans of an unfilled batch as it stops", async () => {
  const collector = await startReceiver();
  const variables = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: "600000" };
  const gateway = await startTestGateway({}, { variables });
  const id = await (await githubSource(gateway.api)).send({});
  await gateway.api.admitted(id);
  expect(collector.requests).toEqual([]);
  await gateway.stop();
  expect(await collector.received(1)).toMatchObject([{ url: "/hook", text: expect.stringContaining(id) }]);
});
