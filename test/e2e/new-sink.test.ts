// Shows that a new kind of destination needs one folder, test/sinks/lines/, and one entry in the registry.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { acceptAll, startBroker } from "../sinks/broker.ts";
import { registerLinesSink } from "../sinks/register.ts";

const lines = await registerLinesSink();
const { fieldsOf } = await import("../../src/cli/generated/fields.ts");
const { operations } = await import("../../src/operations/index.ts");
const { jsonSchemaOf } = await import("../../src/operations/wire-format.ts");
const { startWatchedGateway } = await import("../support/alerts.ts");
const { send } = await import("../support/api.ts");
const { cliOf } = await import("../support/cli.ts");
const { githubSource } = await import("../support/github.ts");
const { isSignedWith, sendInOrder, times } = await import("../support/scene.ts");
const { tempDir } = await import("../support/temp-dir.ts");

const PASSPHRASE = "open-sesame-7d1f";

async function setUp(settings: object = {}) {
  const watched = await startWatchedGateway();
  const broker = await startBroker();
  const source = await githubSource(watched.api);
  const input = { type: "lines", name: "queue", topic: "orders", passphrase: PASSPHRASE, ...settings };
  const destination = await source.addDestination(broker.url, input);
  const path = `/destinations/${destination.id}`;
  return { ...watched, broker, source, destination, path };
}

test("the sink loads at its first delivery, and gets the exact body with a signature only for a verified event", async () => {
  const load = vi.spyOn(lines, "load");
  onTestFinished(() => load.mockRestore());
  const { api, broker, source, destination } = await setUp();
  expect(load).not.toHaveBeenCalled();

  const delivery = await api.delivery(await source.send({ order: 1 }), "delivered");
  expect(delivery.attempts).toMatchObject([{ statusCode: null, error: null }]);
  const [verified] = broker.batches[0];
  expect(verified).toMatchObject({ topic: "orders", passphrase: PASSPHRASE, body: Buffer.from('{"order":1}') });
  expect(verified.headers["webhook-id"]).toBe(delivery.webhookId);
  expect(isSignedWith(verified, destination.signingSecret)).toBe(true);
  expect(Object.keys(verified.headers).filter((name) => !/^(webhook|x-relay)-/.test(name))).toEqual(["content-type"]);

  await api.admitted(await source.send({ order: 2 }, { secret: "forged" }));
  const open = await api.post("/sources", { name: "open" });
  await api.post("/routes", { sourceId: open.id, destinationId: destination.id });
  await send(open.ingestUrl, { body: { order: 3 } });
  await expect.poll(() => broker.batches.length).toBe(2);
  expect(broker.batches[1][0].body.toString()).toBe('{"order":3}');
  expect(broker.batches[1][0].headers).not.toHaveProperty("webhook-signature");
  expect(load).toHaveBeenCalledOnce();
});

test("the API holds a destination to the settings of its own kind, and to the egress policy", async () => {
  const { api, broker, source, path } = await setUp();
  const create = `/sources/${source.id}/destinations`;
  const valid = { type: "lines", url: broker.url, topic: "t" };
  for (const [method, target, input, field, message] of [
    ["POST", create, { ...valid, topic: undefined }, "topic", "is required"],
    ["POST", create, { ...valid, batchSize: 101 }, "batchSize", "at most 100"],
    ["POST", create, { ...valid, appendPath: true }, "appendPath", "is not a setting"],
    ["POST", create, { url: "http://127.0.0.1:1", topic: "t" }, "topic", "is not a setting"],
    ["POST", create, { ...valid, url: "http://127.0.0.1:1" }, "url", "must start with lines://"],
    ["POST", create, { ...valid, url: "lines://me:word@127.0.0.1" }, "url", "no_credentials"],
    ["POST", create, { ...valid, url: "lines://broker.example.com" }, "url", "add broker.example.com:7000"],
    ["PATCH", path, { type: "http" }, "type", "cannot be changed"],
  ] as const) {
    const { status, body } = await api.request(method, target, input);
    expect({ status, errors: body.errors }).toEqual({
      status: 422,
      errors: [{ field, message: expect.stringContaining(message) }],
    });
  }
  const { checks } = await api.get("/diagnostics");
  expect(checks.filter(({ name }: any) => name === "egress")).toMatchObject([{ status: "ok" }]);
});

test("the secret is write-only and sealed, and does not follow the URL to another broker", async () => {
  const { gateway, api, broker, source, destination, path } = await setUp();
  expect(destination).toMatchObject({ type: "lines", topic: "orders", batchSize: 1, hasPassphrase: true });
  expect(destination).not.toHaveProperty("headers");
  // The sink's JSON parser quotes this reply in its error.
  broker.reply = () => PASSPHRASE;
  const failed = await api.delivery(await source.send({}), "retrying");

  const exported = await api.get("/config");
  expect(exported.config.destinations).toEqual([
    { name: "queue", type: "lines", url: broker.url, topic: "orders", keep: ["passphrase"] },
  ]);
  expect(exported.withheld["destinations[0]"]).toEqual(["signingSecret", "passphrase"]);
  const audit = await api.get("/audit");
  expect(JSON.stringify(audit)).toContain('"topic":"orders"');
  expect(JSON.stringify(audit)).toContain('"passphrase":"');
  const stored = await gateway.services.store.settings.since(0);
  expect(JSON.stringify(stored)).toContain(destination.id);
  const seen = [destination, await api.get(path), failed, exported, audit, stored, gateway.logs];
  expect(JSON.stringify(seen)).not.toContain(PASSPHRASE);

  const other = await startBroker();
  const { body } = await api.request("PATCH", path, { url: other.url });
  expect(body.confirmation.input).toEqual({ passphrase: null });
  expect(await api.patch(path, { url: `${other.url}/vhost`, passphrase: null })).toMatchObject({
    hasPassphrase: false,
  });
  const { key } = await api.post("/keys", { name: "reader", scopes: ["read"] });
  const { url } = await gateway.as(key).get(path);
  expect(url.startsWith(`${other.url}/`) && !url.includes("vhost")).toBe(true);
});

test("apply creates it, hides the secret in the plan, and keeps the secret until a prune", async () => {
  const { gateway, api } = await startWatchedGateway();
  const broker = await startBroker();
  const source = await githubSource(api);
  const file = join(tempDir(), "hookhold.yaml");
  const entry = { name: "queue", type: "lines", url: broker.url, topic: "orders" };
  const { config } = await api.get("/config");
  const withEntry = (more: object) => ({
    ...config,
    destinations: [{ ...entry, ...more }],
    routes: [{ source: "github", destination: "queue" }],
  });
  writeFileSync(file, JSON.stringify(withEntry({ batchSize: 5, passphrase: PASSPHRASE })));
  const plan = await cliOf(gateway).json(["apply", "--file", file, "--yes"]);
  expect(plan.changes.find(({ kind }: any) => kind === "destination").fields).toEqual(
    expect.arrayContaining([
      { field: "type", hidden: false, from: "http", to: "lines" },
      { field: "topic", hidden: false, from: null, to: "orders" },
      { field: "passphrase", hidden: true },
    ]),
  );
  expect(JSON.stringify(plan)).not.toContain(PASSPHRASE);
  await api.delivery(await source.send({}), "delivered");
  expect(broker.batches).toMatchObject([[{ passphrase: PASSPHRASE }]]);

  const dryRun = (input: object) => api.post("/config/apply", { dryRun: true, ...input });
  expect(await dryRun({ config: (await api.get("/config")).config, prune: true })).toMatchObject({ inSync: true });
  expect(await dryRun({ config: withEntry({}) })).toMatchObject({
    changes: [{ fields: [{ field: "batchSize", from: 5, to: 1 }] }],
    unlisted: [{ field: "passphrase" }],
  });
  expect(await dryRun({ config: withEntry({ batchSize: 5 }), prune: true })).toMatchObject({
    changes: [{ fields: [{ field: "passphrase", removed: ["passphrase"] }] }],
  });
  await expect(dryRun({ config: withEntry({ type: undefined }) })).rejects.toThrow("cannot be changed");
});

test("the CLI's flags include the sink's settings", () => {
  const input = jsonSchemaOf(operations.destinations.update.input, "input");
  const fields = fieldsOf({ noun: "destinations", verb: "update", input, pathFields: ["id"] } as any);
  expect(Object.fromEntries(fields.map(({ flag, kind }) => [flag, kind]))).toMatchObject({
    topic: "text",
    "batch-size": "number",
    passphrase: "secret",
  });
});

test("each message of a batch gets its own outcome, wait and alert, and can be replayed", async () => {
  const { api, broker, source, path, clock, pass } = await setUp({
    batchSize: 10,
    paused: true,
    retryScheduleSeconds: [100],
  });
  const answers = ["ok", "refused", "busy", "gone", "oversize"];
  const eventIds = await sendInOrder(
    source,
    answers.map((answer) => ({ answer })),
  );
  await api.until(path, ({ backlog }) => backlog.queued === 5);
  await api.patch(path, { paused: false });
  const statuses = ["delivered", "retrying", "retrying", "dead", "blocked"];
  const deliveries = await Promise.all(statuses.map((status, at) => api.delivery(eventIds[at], status)));
  expect(broker.batches.map((batch) => batch.length)).toEqual([5]);
  expect(deliveries.map(({ lastError }) => lastError)).toEqual([
    null,
    ...answers.slice(1).map((answer) => `the broker said ${answer}`),
  ]);
  const waitMs = ({ nextAttemptAt }: any) => Date.parse(nextAttemptAt) - clock.now();
  expect(Math.abs(waitMs(deliveries[1]) - 100_000)).toBeLessThanOrEqual(10_000);
  expect(waitMs(deliveries[2])).toBe(600_000);
  expect(await api.get(path)).toMatchObject({ health: "up" });
  expect((await pass()).map(({ kind }) => kind).sort()).toEqual(["deliveries_blocked", "deliveries_dead"]);

  broker.reply = acceptAll;
  for (const { id } of deliveries.slice(3)) await api.post(`/deliveries/${id}/replay`);
  for (const eventId of eventIds.slice(3)) await api.delivery(eventId, "delivered");
  expect(broker.batches.at(-1)?.at(-1)?.headers).toMatchObject({
    "webhook-id": deliveries[4].webhookId,
    "x-relay-replay": "1",
  });
  clock.advance(600_000);
  for (const eventId of eventIds) await api.delivery(eventId, "delivered");
  expect(await pass()).toEqual([]);
});

test("a broker that gives no usable answer is marked down, raises an alert, and recovers through a probe", async () => {
  const { api, broker, source, path, pass } = await setUp({ retryScheduleSeconds: [86_400] });
  broker.reply = () => "[]";
  await sendInOrder(
    source,
    times(10, (n) => ({ n })),
  );
  await api.until(path, ({ health, backlog }) => health === "down" && backlog.retrying === 10);
  expect(await pass(3 * 60_000)).toMatchObject([{ kind: "destination_down" }]);

  broker.reply = acceptAll;
  await expect.poll(() => pass(60_000)).toEqual([]);
  await api.until(path, ({ health, backlog }) => health === "up" && backlog.retrying === 0);
});

test("a change of settings closes the sink after its batch in flight, and a stop closes the next sink", async () => {
  const { gateway, api, broker, source, path } = await setUp();
  let answer = () => {};
  broker.reply = (batch) => new Promise((resolve) => (answer = () => resolve(acceptAll(batch))));
  const inFlight = await source.send({ n: 1 });
  await expect.poll(() => broker.batches.length).toBe(1);
  await api.patch(path, { topic: "refunds" });
  answer();
  expect((await api.delivery(inFlight, "delivered")).attemptCount).toBe(1);
  await expect.poll(broker.openConnections).toBe(0);

  broker.reply = acceptAll;
  await api.delivery(await source.send({ n: 2 }), "delivered");
  expect(broker.batches[1]).toMatchObject([{ topic: "refunds" }]);
  expect(broker.openConnections()).toBe(1);
  await gateway.stop();
  await expect.poll(broker.openConnections).toBe(0);
});

test("the egress guard blocks the sink once its broker is no longer allowed", async () => {
  const { gateway, api, broker, source } = await setUp();
  await gateway.restart({ egressAllow: "127.0.0.2" });
  const { lastError } = await api.delivery(await source.send({}), "blocked");
  expect(lastError).toContain("HOOKHOLD_EGRESS_ALLOW");
  expect(broker.batches).toEqual([]);
});

test("each message of a batch is its route's shaped body, with the transform's headers", async () => {
  const code =
    "export default ({ body }) => body.n === 1 ? null : { body: [body.n, body.a.length], headers: { 'x-n': body.n } }";
  const { api, broker, source, destination, path } = await setUp({ paused: true, transform: { code } });
  for (const id of await sendInOrder(source, [{ n: 0, a: "" }, { n: 1 }, { n: 2 }, { n: 3, a: "abc" }]))
    await api.admitted(id);
  await api.patch(path, { paused: false });
  await api.until(path, ({ backlog }) => backlog.blocked === 1 && backlog.queued === 0);
  const messages = broker.batches.flat().sort((a, b) => a.body.compare(b.body));
  expect(messages.map(({ body, headers }) => `${body} ${headers["x-n"]}`)).toEqual(["[0,0] 0", "[3,3] 3"]);
  expect(messages.every((message) => isSignedWith(message, destination.signingSecret))).toBe(true);
});

test("while the sink's code cannot be loaded, deliveries wait and spend no attempt", async () => {
  const load = vi.spyOn(lines, "load").mockRejectedValue(new Error("EMFILE"));
  onTestFinished(() => load.mockRestore());
  const { gateway, api, clock, source } = await setUp({ retryScheduleSeconds: [] });
  const eventId = await source.send({});
  await expect.poll(() => gateway.logs.join("")).toContain("its code cannot be loaded");
  load.mockRestore();
  const { data } = await api.until(`/deliveries?eventId=${eventId}`, (page) => {
    clock.advance(1000);
    return page.data[0].status !== "queued";
  });
  expect(data).toMatchObject([{ status: "delivered", attemptCount: 1 }]);
});

test("a destination of a type that this version lacks is listed without its secrets, and its deliveries wait", async () => {
  const { gateway, api, source, destination, path } = await setUp();
  const { catalog } = gateway.services;
  await catalog.change((draft) =>
    draft.put("destination", { ...catalog.require("destination", destination.id), type: "later" }),
  );
  const eventId = await source.send({});
  await expect.poll(() => gateway.logs.join("")).toContain("its code cannot be loaded");
  expect(await api.delivery(eventId, "queued")).toMatchObject({ attemptCount: 0 });

  const seen = [await api.patch(path, { paused: true }), await api.get("/config"), await api.get("/audit")];
  expect(seen[0]).toMatchObject({ type: "later", paused: true });
  expect(JSON.stringify(seen)).not.toContain(PASSPHRASE);
  await expect(api.patch(path, { url: "http://127.0.0.1:1" })).rejects.toThrow("no destination type");
  expect(await api.post(`${path}/test`)).toMatchObject({ outcome: "blocked" });
});
