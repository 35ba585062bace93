import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { send } from "../support/api.ts";
import { startTestGateway } from "../support/gateway.ts";
import {
  answerWith,
  CALL,
  expectTwiml,
  sendSlack,
  sendTwilio,
  sourceOf,
  startTwimlHandler,
} from "../support/interactive.ts";
import { type Respond, startReceiver } from "../support/receiver.ts";

const USUAL = "<Response/>";
const KIB = 1024;

test("a caller gets the handler's TwiML, and callbacks, duplicates and forgeries get the usual answer", async () => {
  const { api, logs } = await startTestGateway();
  const handler = await startTwimlHandler();
  const source = await sourceOf(api, "twilio");
  const destination = await source.addDestination(handler.url);
  await expectTwiml(source.ingestUrl);
  expect((await source.waited()).handlerAnswer).toMatchObject({
    outcome: "relayed",
    destinationId: destination.id,
    statusCode: 200,
  });

  const first = await sendTwilio(source.ingestUrl, CALL, "once");
  expect(first.text).toContain("<Say>");
  expect(first.headers["content-security-policy"]).toContain("sandbox");
  expect((await sendTwilio(source.ingestUrl, CALL, "once")).text).toBe(USUAL);
  expect(await source.waited()).toMatchObject({ outcome: "duplicate", handlerAnswer: { outcome: "no_delivery" } });

  for (const callback of [
    { ...CALL, CallbackSource: "call-progress-events" },
    { ...CALL, CallStatus: "completed" },
    { MessageSid: "SM1", SmsStatus: "delivered", MessageStatus: "delivered" },
  ]) {
    expect((await sendTwilio(source.ingestUrl, callback)).text).toBe(USUAL);
  }
  const form = { "content-type": "application/x-www-form-urlencoded" };
  expect((await send(source.ingestUrl, { headers: form, body: "CallStatus=ringing" })).text).toBe(USUAL);
  await api.patch(`/sources/${source.id}`, { respondWith: false });
  expect((await sendTwilio(source.ingestUrl, CALL)).text).toBe(USUAL);
  await handler.received(7);
  expect(logs.join()).not.toContain("Hello");
});

test("the sender gets a whole 2xx answer, and otherwise the usual one with the cause on record", async () => {
  const { api } = await startTestGateway();
  const full = "x".repeat(256 * KIB);
  const gzip = { "content-encoding": "gzip" };
  const cutOff: Respond = (_, response) => {
    response.writeHead(200, { "content-length": 9 }).write("<Res", () => response.destroy());
    return undefined;
  };
  const rows: [outcome: string, text: string, respond?: Respond, destination?: object][] = [
    ["relayed", full, (_, response) => answerWith(response, full), { captureResponseBody: true }],
    ["relayed", "<a/>", (_, response) => answerWith(response, gzipSync("<a/>"), gzip)],
    ["relayed", "", () => 204, { ordering: "fifo" }],
    ["incomplete", USUAL, (_, response) => answerWith(response, `${full}x`)],
    ["incomplete", USUAL, (_, response) => answerWith(response, gzipSync(`${full}x`), gzip)],
    ["incomplete", USUAL, cutOff],
    ["attempt_failed", USUAL, (_, response) => answerWith(response, "a stack trace", {}, 500)],
    ["paused", USUAL, undefined, { paused: true }],
    ["no_delivery", USUAL, undefined, { filter: { match: { "body.From": { suffix: "99" } } } }],
  ];
  for (const [outcome, text, respond, settings] of rows) {
    const source = await sourceOf(api, "twilio");
    await source.addDestination((await startReceiver(respond)).url, settings);
    expect((await sendTwilio(source.ingestUrl, CALL)).text === text, outcome).toBe(true);
    expect((await source.waited()).handlerAnswer.outcome).toBe(outcome);
  }
});

test("with several destinations the source must name one, and then each sender gets its own answer", async () => {
  const { api } = await startTestGateway();
  const source = await sourceOf(api, "slack");
  const echo = await startReceiver(({ text }, response) => answerWith(response, text, { "set-cookie": "a=b" }, 201));
  await source.addDestination((await startReceiver((_, response) => answerWith(response, "other"))).url);
  const { name, id } = await source.addDestination(echo.url);
  expect((await sendSlack(source.ingestUrl, { command: "a" })).text).toBe("");
  expect((await source.waited()).handlerAnswer.outcome).toBe("several_destinations");

  const open = await api.patch(`/sources/${source.id}`, {
    verifier: null,
    respondWith: { destinationId: name, timeoutMs: 30_000 },
  });
  expect(open.respondWith).toEqual({ destinationId: id, timeoutMs: 30_000 });
  const bodies = Array.from({ length: 30 }, (_, n) => `request ${n}`);
  const replies = await Promise.all(bodies.map((body) => send(source.ingestUrl, { body })));
  expect(replies.map(({ text }) => text)).toEqual(bodies);
  expect([replies[0].status, replies[0].headers["set-cookie"]]).toEqual([201, undefined]);
});

test("hookhold.yaml names the destination, which the same file may create", async () => {
  const { api } = await startTestGateway();
  const respondWith = { destination: "app", timeoutMs: 900 };
  const rest = {
    destinations: [{ name: "app", url: "http://127.0.0.1:9/" }],
    routes: [{ source: "in", destination: "app" }],
  };
  const config = { sources: [{ name: "in", respondWith }], ...rest };
  const { planHash, changes } = await api.post("/config/apply", { config, dryRun: true });
  expect(changes[0].fields).toContainEqual({ field: "respondWith", hidden: false, from: "auto", to: respondWith });
  await api.post("/config/apply", { config, planHash });
  expect((await api.get("/sources/in")).respondWith.destinationId).toBe((await api.get("/destinations/app")).id);
  const exported = (await api.get("/config")).config;
  expect(exported.sources).toContainEqual(config.sources[0]);
  expect((await api.post("/config/apply", { config: exported })).changes).toEqual([]);

  await api.post("/config/apply", { config: { sources: [{ name: "in" }], ...rest } });
  expect((await api.get("/sources/in")).respondWith).toBe("auto");
  const unknown = { sources: [{ name: "in", respondWith: { destination: "nope" } }] };
  await expect(api.post("/config/apply", { config: unknown })).rejects.toThrow("sources[0].respondWith.destination");
  await expect(api.patch("/sources/in", { respondWith: true })).rejects.toThrow("false, or");
  await expect(api.patch("/sources/in", { respondWith: { destinationId: "app", timeoutMs: 1 } })).rejects.toThrow(
    "timeoutMs",
  );
});
