import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { describe, expect, test } from "vitest";
import { dialDirect } from "../../src/egress/dial.ts";
import { onCleanup, sharedSetUp } from "../support/cleanup.ts";
import { findProgram, freePort } from "../support/postgres.ts";
import { sendInOrder, times } from "../support/scene.ts";
import { blocked, DELIVERED, retrying, startSinkScene } from "./conformance/scene.ts";
import type { Arrived } from "./conformance/service.ts";
import { conformance } from "./conformance/suite.ts";
import { makeCertificates, tlsConformance } from "./conformance/tls.ts";
import { startRedis } from "./servers/redis.ts";

const PASSWORD = "p/ss+w?rd#7=";

async function start(options?: Parameters<typeof startRedis>[0], client: object = {}) {
  const server = await startRedis(options);
  onCleanup(server.close);
  const redis = new Redis({ host: "127.0.0.1", port: server.port, maxRetriesPerRequest: null, ...client });
  redis.on("error", () => {});
  onCleanup(() => redis.disconnect());
  return { ...server, redis, url: `redis://127.0.0.1:${server.port}` };
}

async function read(redis: Redis, stream: string): Promise<Arrived[]> {
  return (await redis.xrangeBuffer(stream, "-", "+")).map(([, [name, body, ...rest]]) => {
    expect(String(name)).toBe("body");
    const headers = Object.fromEntries(times(rest.length / 2, (n) => [String(rest[2 * n]), String(rest[2 * n + 1])]));
    return { eventId: headers["x-relay-event-id"], body, headers };
  });
}

describe.skipIf(!findProgram("redis-server") && !process.env.CI)("Redis", () => {
  const config = [
    `requirepass "${PASSWORD}"`,
    "proto-max-bulk-len 1mb",
    "user writer on >writers-word ~allowed:* +xadd",
  ];
  const server = sharedSetUp(() => start({ config }, { password: PASSWORD }));
  const settingsFor = (stream: string, port = server().port) => ({
    type: "redis",
    url: `redis://:${PASSWORD}@127.0.0.1:${port}/0`,
    stream,
  });

  conformance(() => ({
    ...server(),
    oversizeBytes: 1_100_000,
    reservedHeader: "body",
    async newTarget() {
      const stream = `webhooks {${randomUUID()}} * é`;
      return {
        settings: (port) => settingsFor(stream, port),
        wrongCredentials: {
          settings: { auth: { type: "basic", password: "a guess" } },
          error: /refused the user name or password/,
        },
        read: () => read(server().redis, stream),
      };
    },
  }));

  tlsConformance(async () => {
    const { server: tls, client } = makeCertificates();
    const { port, redis } = await start({ tls }, { tls: { ...client, servername: "broker.test" } });
    const settings = { type: "redis", url: `rediss://broker.test:${port}`, stream: "events", tls: client };
    return { settings, count: () => redis.xlen("events") };
  });

  test("each failure names its cause, and writes nothing", async () => {
    const { redis, url } = server();
    const { addRoute } = await startSinkScene();
    await redis.set("taken", "text");
    const writer = { url, auth: { type: "basic", username: "writer", password: "writers-word" } };
    for (const [changes, cause] of [
      [{ stream: "taken" }, 'the key "taken" holds another type of value'],
      [{ url }, "Redis wants a password"],
      [{ url: `redis://default:${encodeURIComponent(PASSWORD)}@${new URL(url).host}/99` }, "has no database"],
      [writer, 'may not run XADD on the key "unwritten"'],
      [{ ...writer, url: `${url}/1` }, "may not run SELECT"],
    ] as const) {
      const { attempt } = await addRoute({ ...settingsFor("unwritten"), ...changes });
      expect(await attempt({})).toMatchObject(retrying(cause));
    }
    expect(await redis.exists("unwritten")).toBe(0);
    const { attempt } = await addRoute({ ...settingsFor("allowed:events"), ...writer });
    expect(await attempt({})).toMatchObject(DELIVERED);
  });

  test("a server that is full or read-only says so, and takes the retry once it has recovered", async () => {
    const { redis, url } = await start();
    const { addRoute, retry } = await startSinkScene();
    const { attempt } = await addRoute({ type: "redis", url: `${url}/3`, stream: "events" });
    await redis.config("SET", "maxmemory", 1);
    const full = await attempt({});
    expect(full).toMatchObject(retrying("maxmemory"));
    await redis.config("SET", "maxmemory", 0);
    await redis.replicaof("127.0.0.1", await freePort());
    const readOnly = await retry(full);
    expect(readOnly).toMatchObject(retrying("read-only replica"));
    await redis.replicaof("NO", "ONE");
    expect(await retry(readOnly)).toMatchObject(DELIVERED);
    await redis.select(3);
    expect(await redis.xlen("events")).toBe(1);
  });

  test("a limit that is lowered under an open connection blocks only the oversize body", async () => {
    const { redis, url } = await start();
    const { addRoute, api, attempted, retry } = await startSinkScene();
    const { attempt, source } = await addRoute({ type: "redis", url, stream: "events" });
    const large = { padding: "x".repeat(1_100_000) };
    expect(await attempt(large)).toMatchObject(DELIVERED);
    await redis.config("SET", "proto-max-bulk-len", "1mb");
    const [oversize, next] = await sendInOrder(source, [large, {}]);
    // Redis's reply can be lost as it closes the socket. The retry then asks for the limit.
    for (const delivery of [await attempted(oversize), await attempted(next)])
      if (delivery.status === "retrying") await retry(delivery);
    expect(await api.delivery(oversize, "blocked")).toMatchObject(blocked("proto-max-bulk-len"));
    await api.delivery(next, "delivered");
  });

  test("maxLength trims the stream", async () => {
    const { redis, url } = await start({ config: ["stream-node-max-entries 1"] });
    const { addRoute } = await startSinkScene();
    const { attempt } = await addRoute({ type: "redis", url, stream: "events", maxLength: 2 });
    for (const n of [1, 2, 3]) await attempt({ n });
    expect((await read(redis, "events")).map(({ body }) => String(body))).toEqual(['{"n":2}', '{"n":3}']);
  });

  test("in a cluster it follows MOVED, in order, but only to a member that the operator has allowed", async () => {
    const busPorts = [await freePort(), await freePort()];
    const [seed, owner] = await Promise.all(
      busPorts.map((port) => start({ config: ["cluster-enabled yes", `cluster-port ${port}`] })),
    );
    await owner.redis.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383);
    await seed.redis.call("CLUSTER", "MEET", "127.0.0.1", owner.port, busPorts[1]);
    for (const { redis } of [seed, owner]) await expect.poll(() => redis.cluster("INFO")).toContain("state:ok");

    const dialled: number[] = [];
    const dial: typeof dialDirect = (_address, port, signal) => {
      dialled.push(port);
      return dialDirect("127.0.0.1", port, signal);
    };
    const { addRoute, api, gateway } = await startSinkScene({ egressAllow: `127.0.0.1:${seed.port}` }, { dial });
    const { attempt, source, change, path } = await addRoute({ type: "redis", url: seed.url, stream: "events" });
    expect(await attempt({})).toMatchObject(blocked(`add 127.0.0.1:${owner.port} to HOOKHOLD_EGRESS_ALLOW`));
    expect(dialled).toEqual([seed.port]);

    await gateway.restart({ egressAllow: "127.0.0.1" });
    await change({ paused: true });
    const eventIds = await sendInOrder(
      source,
      times(40, (n) => ({ n })),
    );
    await api.until(path, ({ backlog }) => backlog.queued === 40);
    await change({ paused: false });
    await api.until(path, ({ backlog }) => backlog.queued === 0);
    expect((await read(owner.redis, "events")).map(({ eventId }) => eventId)).toEqual(eventIds);
    expect(dialled).toEqual([seed.port, seed.port, owner.port]);
  });
});
