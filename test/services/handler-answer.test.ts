import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { send } from "../support/api.ts";
import { onCleanup } from "../support/cleanup.ts";
import { cliOf } from "../support/cli.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import {
  answerWith,
  CALL,
  expectBoltAnswers,
  sendSlack,
  sendTwilio,
  sourceOf,
  startBoltApp,
} from "../support/interactive.ts";
import { scrape } from "../support/metrics.ts";
import { startReceiver } from "../support/receiver.ts";
import { holdRequests, times } from "../support/scene.ts";

const USUAL = "<Response/>";
const CALLBACK = { MessageSid: "SM1", MessageStatus: "sent" };

test("an unchanged Bolt app answers a command, a modal and an options list", async () => {
  const { api } = await startTestGateway();
  const source = await sourceOf(api, "slack");
  await source.addDestination(await startBoltApp());
  await expectBoltAnswers(source.ingestUrl);
});

test("at the deadline the sender gets the source's fixed response, and the delivery goes on", async () => {
  const { api } = await startTestGateway();
  const held = holdRequests();
  const receiver = await startReceiver(held.respond);
  const source = await sourceOf(api, "twilio", { response: { body: "Please hold" } });
  const { id } = await source.addDestination(receiver.url);
  await api.patch(`/sources/${source.id}`, { respondWith: { destinationId: id, timeoutMs: 100 } });
  expect((await sendTwilio(source.ingestUrl, CALL)).text).toBe("Please hold");
  await receiver.received(1);
  held.release();
  await api.until("/deliveries?status=delivered", ({ data }) => data.length === 1);
  expect((await source.waited()).handlerAnswer.outcome).toBe("timeout");
});

test("a waiting sender's delivery passes the backlog", async () => {
  const { api } = await startTestGateway();
  const held = holdRequests();
  let quick = 20;
  // Quick answers first, so that the lane reads ahead.
  const receiver = await startReceiver((request, response) => {
    if (request.text.includes("CallSid")) return answerWith(response, "<Say/>");
    return quick-- > 0 ? 200 : held.respond(request, response);
  });
  const source = await sourceOf(api, "twilio");
  const { id } = await source.addDestination(receiver.url, { maxConcurrency: 1, paused: true });
  await Promise.all(times(60, () => sendTwilio(source.ingestUrl, CALLBACK)));
  await api.until(`/destinations/${id}`, ({ backlog }) => backlog.queued === 60);
  await api.patch(`/destinations/${id}`, { paused: false });
  await receiver.received(21);
  const call = sendTwilio(source.ingestUrl, CALL);
  await api.until("/deliveries?limit=100", ({ data }) => data.length === 61);
  held.release();
  expect((await call).text).toBe("<Say/>");
  expect(receiver.requests[21].text).toContain("CallSid");
});

test("FIFO order holds: a sender waits behind a head in progress, and not behind one that has failed", async () => {
  const { api } = await startTestGateway();
  const held = holdRequests();
  const receiver = await startReceiver((request, response) =>
    request.text.includes("CallSid") ? answerWith(response, "<Say/>") : held.respond(request, response),
  );
  const source = await sourceOf(api, "twilio");
  const { id } = await source.addDestination(receiver.url, { ordering: "fifo", retryScheduleSeconds: [3600] });
  await sendTwilio(source.ingestUrl, CALLBACK);
  const call = sendTwilio(source.ingestUrl, CALL);
  await api.until(`/destinations/${id}`, ({ backlog }) => backlog.queued === 2);
  expect(await receiver.received(1)).toHaveLength(1);
  held.release();
  expect((await call).text).toBe("<Say/>");

  await sendTwilio(source.ingestUrl, CALLBACK);
  await receiver.received(3);
  held.release(500);
  await api.until(`/destinations/${id}`, ({ backlog }) => backlog.retrying === 1);
  expect((await sendTwilio(source.ingestUrl, CALL)).text).toBe(USUAL);
  expect((await source.waited()).handlerAnswer.outcome).toBe("behind_head");
});

test("a shutdown relays the attempt in flight, and releases the senders behind it", async () => {
  const gateway = await startTestGateway();
  const held = holdRequests();
  const receiver = await startReceiver(held.respond);
  const source = await sourceOf(gateway.api, "twilio");
  const { id } = await source.addDestination(receiver.url, { maxConcurrency: 1 });
  const first = sendTwilio(source.ingestUrl, CALL);
  await receiver.received(1);
  const second = sendTwilio(source.ingestUrl, CALL);
  await gateway.api.until(`/destinations/${id}`, ({ backlog }) => backlog.queued === 2);
  const restarted = gateway.restart();
  expect((await sendTwilio(source.ingestUrl, CALL)).text).toBe(USUAL);
  receiver.respond = () => 200;
  held.release(202);
  expect([(await first).status, (await second).text]).toEqual([202, USUAL]);
  await restarted;
  expect((await source.waited()).handlerAnswer.outcome).toBe("shutdown");
  await receiver.received(3);
});

test("one source's waiting senders are bounded, and leave room for another's", async () => {
  const { api } = await startTestGateway();
  const held = holdRequests();
  const [slow, quick] = [await startReceiver(held.respond), await startReceiver(() => 202)];
  async function answeredBy(url: string) {
    const source = await sourceOf(api, "", { verifier: null });
    const { id } = await source.addDestination(url);
    await api.patch(`/sources/${source.id}`, { respondWith: { destinationId: id, timeoutMs: 30_000 } });
    return source;
  }
  const [busy, other] = [await answeredBy(slow.url), await answeredBy(quick.url)];
  const body = Buffer.alloc(20 * 1024 * 1024);
  const waiting = send(busy.ingestUrl, { body });
  await slow.received(1);
  expect((await send(busy.ingestUrl, { body })).body).toHaveProperty("id");
  expect((await busy.waited()).handlerAnswer.outcome).toBe("busy");
  expect((await send(other.ingestUrl, { body: "a" })).status).toBe(202);
  slow.respond = () => 200;
  held.release(201);
  expect((await waiting).status).toBe(201);
});

test("the timeline does not claim an answer for a sender that hung up", async () => {
  const { api } = await startTestGateway();
  const held = holdRequests();
  const receiver = await startReceiver(held.respond);
  const source = await sourceOf(api, "", { verifier: null });
  const { id } = await source.addDestination(receiver.url);
  await api.patch(`/sources/${source.id}`, { respondWith: { destinationId: id, timeoutMs: 30_000 } });
  const { port, pathname } = new URL(source.ingestUrl);
  const socket = connect(Number(port), "127.0.0.1").on("error", () => {});
  onCleanup(() => void socket.destroy());
  socket.write(`POST ${pathname} HTTP/1.1\r\nhost: a\r\ncontent-length: 1\r\n\r\na`);
  await receiver.received(1);
  await new Promise((resolve) => socket.resume().end().on("close", resolve));
  // The wait ends with the connection, while the handler still has not answered.
  expect((await source.waited()).handlerAnswer.outcome).toBe("sender_left");
  held.release();
});

test("the ingest latency metric leaves out a sender's wait", async () => {
  const gateway = await startTestGateway();
  const held = holdRequests();
  const source = await sourceOf(gateway.api, "twilio");
  const receiver = await startReceiver(held.respond);
  await source.addDestination(receiver.url);
  const startedAtMs = performance.now();
  const call = sendTwilio(source.ingestUrl, CALL);
  await receiver.received(1);
  await sleep(600);
  held.release();
  await call;
  const elapsedMs = performance.now() - startedAtMs;
  const series = await scrape(gateway);
  expect(series.hookhold_ingest_duration_seconds_count).toBe(1);
  expect(series.hookhold_ingest_duration_seconds_sum * 1000).toBeLessThan(elapsedMs - 500);
});

test("an old command expires unless its route allows more, and a delayed one keeps no sender waiting", async () => {
  const clock = new FakeClock(Date.now());
  const { api } = await startTestGateway({}, { clock });
  const receiver = await startReceiver();
  async function commandThrough(route: object, destination: object = {}) {
    const source = await sourceOf(api, "slack");
    const { id } = await source.addDestination(receiver.url, destination);
    const { data } = await api.get(`/routes?sourceId=${source.id}`);
    await api.patch(`/routes/${data[0].id}`, route);
    await sendSlack(source.ingestUrl, { command: "/deploy" });
    return { id, outcome: (await source.waited()).handlerAnswer.outcome };
  }
  const byDefault = await commandThrough({}, { paused: true });
  const patient = await commandThrough({ maxAgeSeconds: 7200 }, { paused: true });
  expect((await commandThrough({ delaySeconds: 86_400 })).outcome).toBe("delayed");

  clock.advance(1_801_000);
  const statuses = [];
  for (const { id } of [byDefault, patient]) {
    await api.patch(`/destinations/${id}`, { paused: false });
    const { data } = await api.until(`/deliveries?destinationId=${id}`, ({ data }) => data[0].status !== "queued");
    statuses.push([data[0].status, data[0].skipReason]);
  }
  expect(statuses).toEqual([
    ["skipped", "expired"],
    ["delivered", null],
  ]);
});

test("a sender is released when a transform drops its request or fails", async () => {
  const { api } = await startTestGateway();
  const source = await sourceOf(api, "twilio");
  await source.addDestination((await startReceiver()).url);
  const { data } = await api.get(`/routes?sourceId=${source.id}`);
  for (const [result, outcome] of [
    ["null", "skipped"],
    ["missing.name", "attempt_failed"],
  ]) {
    await api.patch(`/routes/${data[0].id}`, { transform: { code: `export default () => ${result}` } });
    expect((await sendTwilio(source.ingestUrl, CALL)).text).toBe(USUAL);
    expect((await source.waited()).handlerAnswer.outcome).toBe(outcome);
  }
});

test("an answer that quotes the destination's credential is masked", async () => {
  const { api } = await startTestGateway();
  const source = await sourceOf(api, "twilio");
  const echo = await startReceiver(({ headers }, response) =>
    answerWith(response, `${headers["x-api-key"]} in production`),
  );
  await source.addDestination(echo.url, { headers: { "x-api-key": "a-long-credential", "x-stage": "production" } });
  const { text } = await sendTwilio(source.ingestUrl, CALL);
  expect(text).toMatch(/ in production$/);
  expect(text).not.toContain("a-long-credential");
});

test("an answer does not show whether the sender's text begins a credential", async () => {
  const { api } = await startTestGateway();
  const source = await sourceOf(api, "twilio");
  const echo = await startReceiver(({ text }, response) => answerWith(response, text));
  await source.addDestination(echo.url, { headers: { "x-api-key": "a-long-credential" } });
  for (const Digits of ["a-long-c", "a-long-x"])
    expect((await sendTwilio(source.ingestUrl, { ...CALL, Digits })).text).toContain(`Digits=${Digits}`);
});

test("an answer that quotes a transform's credential is masked", async () => {
  const { api } = await startTestGateway();
  const source = await sourceOf(api, "twilio");
  await source.addDestination((await startReceiver(({ text }, response) => answerWith(response, text))).url);
  const { data } = await api.get(`/routes?sourceId=${source.id}`);
  const code = "export default (request, { env }) => ({ ...request, body: env })";
  const env = { API_TOKEN: "a-long-credential", STAGE: "production" };
  await api.patch(`/routes/${data[0].id}`, { transform: { code, env } });
  const { text } = await sendTwilio(source.ingestUrl, CALL);
  expect(text).toContain("production");
  expect(text).not.toContain(env.API_TOKEN);
});

test("the CLI sets each form of respondWith, and the filters' new parts", async () => {
  const gateway = await startTestGateway();
  const cli = cliOf(gateway);
  const source = await sourceOf(gateway.api, "slack", { name: "chat" });
  const { id } = await source.addDestination("http://127.0.0.1:9/", { name: "app" });
  const set = async (flags: string) => (await cli.json(`sources update chat ${flags}`)).respondWith;
  expect(await set("--respond-with-destination app")).toEqual({ destinationId: id });
  expect(await set("--respond-with-timeout-ms 2s")).toEqual({ destinationId: id, timeoutMs: 2000 });
  expect(await set("--respond-with false")).toBe(false);
  expect(await set("--respond-with auto")).toBe("auto");

  const any = [{ match: { "body.text": { contains: "x" } } }, { eventTypes: ["/ship"] }];
  const route = await cli.json(`routes create starter app --exclude-event-type a,b --any ${JSON.stringify(any)}`);
  expect(route.filter).toEqual({ excludeEventTypes: ["a", "b"], any });
});
