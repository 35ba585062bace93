import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { AWS_AUTH } from "../support/aws.ts";
import { sharedSetUp } from "../support/cleanup.ts";
import { SECRET, sendSlack, sourceOf } from "../support/interactive.ts";
import { startReceiver } from "../support/receiver.ts";
import { sendInOrder, sendMany, startScene, times } from "../support/scene.ts";
import { conformance } from "./conformance/suite.ts";
import { startAws } from "./servers/aws.ts";

const aws = sharedSetUp(startAws);
const S3 = { type: "s3", auth: AWS_AUTH, timeoutMs: 30_000 };

describe("conformance", () =>
  conformance(() => ({
    ...aws(),
    deduplicates: true,
    async newTarget() {
      const { path, objects } = await aws().newBucket();
      return {
        settings: (port) => ({
          type: "s3",
          auth: AWS_AUTH,
          url: `http://127.0.0.1:${port}${path}`,
          batch: { seconds: 0 },
        }),
        wrongCredentials: { settings: { auth: { ...AWS_AUTH, secretAccessKey: "wrong" } }, error: /secret access key/ },
        read: async () =>
          (await objects())
            .flatMap(({ lines }) => lines)
            .map(({ id, body, bodyEncoding }) => ({ eventId: id, body: Buffer.from(body, bodyEncoding) })),
      };
    },
  })));

async function setUp(settings: object = {}, prefix = "") {
  const bucket = await aws().newBucket();
  const url = `http://127.0.0.1:${aws().port}${bucket.path}${prefix}`;
  const scene = await startScene({ destination: { ...S3, url, ...settings } });
  /** Moves the clock until nothing is queued. The wait starts only once the lane has read the deliveries. */
  const drain = () =>
    scene.api.until(`/destinations/${scene.destination.id}`, ({ backlog }) => {
      if (backlog.queued > 0) scene.clock.advance(60_000);
      return backlog.queued === 0;
    });
  return { ...scene, ...bucket, drain };
}

test("events wait for one object, under the prefix, whose lines are those of the export", async () => {
  const { api, source, backlog, drain, objects } = await setUp({}, "/dt=all/café (a+b)");
  const first = await source.send(Buffer.from('{"amount": 12345678901234567890.10}\n'));
  await source.send(gzipSync('{"zipped":true}'), { headers: { "content-encoding": "gzip" } });
  await source.send(Buffer.from([0, 255]), { headers: { "content-type": "application/octet-stream" } });
  await backlog({ queued: 3 });
  expect(await objects()).toEqual([]);
  expect((await api.delivery(first, "queued")).waitingOn).toMatchObject({ reason: "batch" });

  await drain();
  const [{ key, text, lines }, ...others] = await objects();
  expect(others).toEqual([]);
  expect(text).toBe((await api.request("GET", "/events/export")).text);
  const hour = lines[0].receivedAt.slice(0, 13).replace(/[-T]/g, "/");
  expect(key.replace(/\w{16}\.ndjson\.gz$/, "")).toBe(`dt=all/café (a+b)/${hour}/${first}-`);
});

test("an object is stored at once when it reaches maxBytes", async () => {
  const { source, backlog, objects } = await setUp({ batch: { maxBytes: 3000 } });
  await sendInOrder(
    source,
    times(7, () => Buffer.alloc(1000, "x")),
  );
  await expect.poll(async () => (await objects()).map(({ lines }) => lines.length)).toEqual([3, 3]);
  await backlog({ queued: 1 });
});

test("an object holds a thousand events at most, and a waiting batch does not hold up admission", async () => {
  const { source, backlog, objects } = await setUp();
  await sendMany(source, 1010);
  await expect.poll(async () => (await objects()).map(({ lines }) => lines.length)).toEqual([1000]);
  await backlog({ queued: 10 });
});

test("small bodies that decompress to a great deal are spread over several objects", async () => {
  const { source, backlog, drain, objects } = await setUp();
  const body = gzipSync(Buffer.alloc(17 * 1024 * 1024, "x"));
  for (let n = 0; n < 3; n++)
    await source.send(body, { headers: { "content-encoding": "gzip", "content-type": "text/plain" } });
  await backlog({ queued: 3 });
  await drain();
  expect((await objects()).map(({ lines }) => lines.length)).toEqual([2, 1]);
});

test("an event that is erased while its batch waits is not stored, and what a route redacts stays out", async () => {
  const { api, source, backlog, drain, objects } = await setUp({ redact: ["body.email"] });
  const [erased] = await sendInOrder(source, [{ n: 1 }, { n: 2, email: "someone@example.com" }]);
  await backlog({ queued: 2 });
  await api.delete(`/events/${erased}`);
  await drain();
  expect((await objects()).flatMap(({ lines }) => lines.map(({ body }) => body))).toEqual(['{"n":2}']);
});

describe("under timing rules", () => {
  async function setUpTimed(rules: object) {
    const scene = await setUp({ batch: { seconds: 60 } });
    const [route] = await scene.api.all("/routes");
    await scene.api.patch(`/routes/${route.id}`, rules);
    /** Moves the clock a second at a time, so that the lane is never far behind it. Returns the seconds that passed. */
    async function secondsToDrain() {
      const startedAt = scene.clock.now();
      const queued = async () => {
        scene.clock.advance(1000);
        return (await scene.api.get(`/destinations/${scene.destination.id}`)).backlog.queued;
      };
      await expect.poll(queued, { interval: 20, timeout: 25_000 }).toBe(0);
      return (scene.clock.now() - startedAt) / 1000;
    }
    const stored = async () => (await scene.objects()).flatMap(({ lines }) => lines.map(({ body }) => body));
    return { ...scene, secondsToDrain, stored };
  }

  test("the newest version does not wait for a batch for each older one", async () => {
    const { api, source, secondsToDrain, stored } = await setUpTimed({
      skipStale: { key: "body.id", version: "body.v" },
    });
    for (let v = 1; v <= 12; v++) await api.admitted(await source.send({ id: 1, v }));
    expect(await secondsToDrain()).toBeLessThan(6 * 60);
    expect(await stored()).toEqual(['{"id":1,"v":12}']);
  });

  test("an event does not expire while its batch fills", async () => {
    const { api, clock, source, stored } = await setUpTimed({ maxAgeSeconds: 50 });
    const id = await source.send({ n: 1 });
    await api.admitted(id);
    clock.advance(25_000);
    await api.delivery(id, "delivered");
    expect(await stored()).toEqual(['{"n":1}']);
  });
});

test("a failed object is one failure, and its events are retried together", async () => {
  const { api, clock, source, destination, backlog, change, drain, objects } = await setUp({
    auth: { ...AWS_AUTH, secretAccessKey: "wrong" },
    retryScheduleSeconds: [86_400],
  });
  await sendMany(source, 20);
  await backlog({ queued: 20 });
  await drain();
  expect(await api.get(`/destinations/${destination.id}`)).toMatchObject({ health: "up", backlog: { retrying: 20 } });
  await change({ auth: AWS_AUTH });
  clock.advance(86_400_000);
  await backlog({ retrying: 0 });
  expect((await objects()).map(({ lines }) => lines.length)).toEqual([20]);
});

test("the test stores one marked line, and names a missing bucket, another region and a server that is not S3", async () => {
  const { api, destination, change, objects } = await setUp();
  const sendTest = () => api.post(`/destinations/${destination.id}/test`);
  expect(await sendTest()).toMatchObject({ delivered: true });
  expect(await objects()).toMatchObject([{ lines: [{ eventType: "hookhold.test", test: true }] }]);

  await change({ url: `http://127.0.0.1:${aws().port}/missing` });
  expect((await sendTest()).error).toBe("S3 answered 404 NoSuchBucket: the bucket does not exist");

  const other = await startReceiver();
  await change({ url: other.url, auth: AWS_AUTH });
  expect(await sendTest()).toMatchObject({ delivered: false, error: expect.stringContaining("not a bucket's") });
  other.respond = (_request, response) =>
    void response
      .writeHead(301, { "x-amz-bucket-region": "us-east-2" })
      .end("<Error><Code>PermanentRedirect</Code></Error>");
  expect((await sendTest()).error).toContain("the bucket is in another region (us-east-2)");
});

test("a Slack command is archived however late, though it would expire on its way to a handler", async () => {
  const { api, clock, destination, backlog, drain, objects } = await setUp({ paused: true });
  const source = await sourceOf(api, "slack");
  await api.post("/routes", { sourceId: source.id, destinationId: destination.id });
  await sendSlack(source.ingestUrl, { command: "/deploy" }, SECRET, clock.now());
  await backlog({ queued: 1 });
  clock.advance(3_600_000);
  await api.patch(`/destinations/${destination.id}`, { paused: false });
  await drain();
  expect((await objects()).flatMap(({ lines }) => lines)).toMatchObject([{ body: "command=%2Fdeploy" }]);
});
