import { describe, expect, test } from "vitest";
import { send } from "../support/api.ts";
import { AWS_AUTH } from "../support/aws.ts";
import { sharedSetUp } from "../support/cleanup.ts";
import { githubRequest } from "../support/github.ts";
import { startReceiver } from "../support/receiver.ts";
import { isSignedWith, sendInOrder, times } from "../support/scene.ts";
import { blocked, DELIVERED, retrying, startSinkScene } from "./conformance/scene.ts";
import { conformance } from "./conformance/suite.ts";
import { startAws } from "./servers/aws.ts";

const aws = sharedSetUp(startAws);
const settingsOf = (port: number, path: string) => ({
  type: "sqs",
  url: `http://127.0.0.1:${port}${path}`,
  auth: AWS_AUTH,
});

describe("conformance", () =>
  conformance(() => ({
    ...aws(),
    oversizeBytes: 1024 * 1024,
    textOnly: true,
    async newTarget() {
      const { path, read } = await aws().newQueue();
      const wrongCredentials = {
        settings: { auth: { ...AWS_AUTH, secretAccessKey: "wrong" } },
        error: /secret access key/,
      };
      return { settings: (port) => settingsOf(port, path), wrongCredentials, read };
    },
  })));

async function setUp(settings: { url: string }) {
  const scene = await startSinkScene();
  const route = await scene.addRoute(settings);
  /** Returns each delivery after its first attempt. */
  async function sendTogether(bodies: object[]) {
    await route.change({ paused: true });
    const eventIds = await sendInOrder(route.source, bodies);
    await scene.api.until(route.path, ({ backlog }) => backlog.queued === bodies.length);
    await route.change({ paused: false });
    return Promise.all(eventIds.map((eventId) => scene.attempted(eventId)));
  }
  return { ...scene, ...route, sendTogether };
}

async function withQueue(attributes: Record<string, string> = {}, settings: object = {}) {
  const queue = await aws().newQueue(attributes);
  return { queue, ...(await setUp({ ...settingsOf(aws().port, queue.path), ...settings })) };
}

test("a FIFO queue gets one group for each ordering key, and webhook-id to deduplicate by", async () => {
  const { queue, sendTogether } = await withQueue(
    { FifoQueue: "true" },
    { ordering: "fifo", orderingKey: "body.order" },
  );
  const deliveries = await sendTogether([{ order: "a é" }, { order: "b" }, { order: "a é" }, {}]);
  const messages = await queue.read();
  const system = deliveries.map(({ eventId }) => messages.find((message) => message.eventId === eventId)?.system);
  expect(system.map((one) => one.MessageDeduplicationId)).toEqual(deliveries.map(({ webhookId }) => webhookId));
  const groups = system.map((one) => one.MessageGroupId);
  expect(groups.map((group) => groups.indexOf(group))).toEqual([0, 1, 0, 3]);
  for (const group of groups) expect(group).toMatch(/^[!-~]{1,128}$/);
});

test("a FIFO queue does not take a replay for a duplicate", async () => {
  const { api, queue, sendTogether, attempted } = await withQueue({ FifoQueue: "true" });
  const [{ id, eventId, webhookId }] = await sendTogether([{}]);
  await api.post(`/deliveries/${id}/replay`);
  expect(await attempted(eventId, 2)).toMatchObject(DELIVERED);
  // A FIFO queue holds back the rest of a group while one of its messages is being read, so the requests are read here.
  const sent = aws().front.requests.filter(({ text }) => text.includes(queue.path) && text.includes(webhookId));
  const ids = sent.map(({ text }) => JSON.parse(text).Entries[0].MessageDeduplicationId);
  expect(ids).toEqual([webhookId, `${webhookId}.replay-1`]);
});

test("a message never has more than ten attributes, and loses no header", async () => {
  const { api, queue, source, destination, attempted } = await withQueue();
  const { body } = await send(`${source.ingestUrl}/sub?a=1`, { ...githubRequest({}), method: "PUT" });
  await api.post(`/deliveries/${(await attempted(body.id)).id}/replay`);
  await attempted(body.id, 2);
  const [, replay] = await queue.read();
  expect(Object.keys(replay.headers)).toHaveLength(10);
  expect(isSignedWith(replay as any, destination.signingSecret)).toBe(true);
  expect({ ...replay.headers, ...JSON.parse(replay.headers["x-relay-headers"]) }).toMatchObject({
    "x-relay-replay": "1",
    "x-relay-method": "PUT",
    "x-relay-path": "/sub?a=1",
  });
});

test("each entry of a batch has its own outcome, under the queue's own size limit", async () => {
  const { queue, sendTogether } = await withQueue({ MaximumMessageSize: "2048" });
  const bodies = [{ n: 1 }, { padding: "x".repeat(3000) }, Buffer.from("bell \u0007"), Buffer.alloc(0), { n: 2 }];
  expect(await sendTogether(bodies)).toMatchObject([
    DELIVERED,
    blocked("larger than the queue takes (2048 bytes)"),
    blocked("control character"),
    blocked("empty"),
    DELIVERED,
  ]);
  expect(await queue.read()).toHaveLength(2);
});

test("a batch whose attributes take it past 1 MiB is sent in two requests", async () => {
  const { queue, sendTogether } = await withQueue();
  const before = aws().front.requests.length;
  const deliveries = await sendTogether(times(8, () => Buffer.alloc(128 * 1024, "x")));
  expect(deliveries).toMatchObject(times(8, () => DELIVERED));
  expect(
    aws()
      .front.requests.slice(before)
      .map(({ text }) => JSON.parse(text).Entries.length),
  ).toEqual([7, 1]);
  expect(await queue.read()).toHaveLength(8);
});

test("only an entry that the answer lists as successful is delivered", async () => {
  const receiver = await startReceiver((_request, response) => {
    const Failed = [
      { Id: "0", SenderFault: false, Code: "InternalError", Message: AWS_AUTH.secretAccessKey },
      { Id: "2", SenderFault: true, Code: "RequestThrottled" },
    ];
    return void response.end(JSON.stringify({ Successful: [{ Id: "1" }], Failed }));
  });
  const { sendTogether } = await setUp(settingsOf(receiver.port, "/1/queue"));
  expect(await sendTogether(times(4, (n) => ({ n })))).toMatchObject([
    { status: "retrying", lastError: "SQS refused the message with InternalError" },
    DELIVERED,
    retrying("wants fewer requests"),
    retrying("does not say that SQS took the message"),
  ]);
});

test("a batch that is refused whole because of one entry is sent again entry by entry", async () => {
  const receiver = await startReceiver(({ text }, response) => {
    if (!text.includes("large")) return void response.end('{"Successful":[{"Id":"0"}]}');
    return void response.writeHead(400).end('{"__type":"com.amazonaws.sqs#BatchRequestTooLong"}');
  });
  const { sendTogether } = await setUp(settingsOf(receiver.port, "/1/queue"));
  expect(await sendTogether([{}, { large: 1 }, {}])).toMatchObject([DELIVERED, blocked("larger than"), DELIVERED]);
});

test("the test names a missing queue, and marks its sample", async () => {
  const { api, queue, path, change } = await withQueue();
  expect(await api.post(`${path}/test`)).toMatchObject({ delivered: true });
  expect(await queue.read()).toMatchObject([{ headers: { "x-relay-test": "true" } }]);
  await change({ url: `http://127.0.0.1:${aws().port}/000000000000/missing` });
  expect((await api.post(`${path}/test`)).error).toContain("the queue does not exist");
});
