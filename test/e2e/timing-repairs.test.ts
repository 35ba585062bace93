// Timing rules beside jobs, changes of the route, erasure and retention.
import { expect, test } from "vitest";
import { sharedSetUp } from "../support/cleanup.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { GITHUB_SECRET } from "../support/github.ts";
import { runJob } from "../support/jobs.ts";
import { deleteEventsBefore } from "../support/retention.ts";
import { DEBOUNCE, SKIP_STALE, timedRoute } from "../support/timed-route.ts";

const shared = sharedSetUp(async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway({}, { clock });
  return { clock, gateway, api: gateway.api };
});

test("a bulk replay obeys the rules, and takes skipped deliveries only by name", async () => {
  const { api } = shared();
  const route = await timedRoute(api, { skipStale: SKIP_STALE });
  const destinationId = route.destination.id;
  const ids: string[] = [];
  for (const v of [1, 2]) {
    ids.push(await route.send({ id: 1, v }));
    await api.delivery(ids[v - 1], "delivered");
  }
  ids.push(await route.send({ id: 1, v: 0 }));

  expect(await runJob(api, { action: "replay", destinationId })).toMatchObject({ affected: 2 });
  await expect.poll(() => route.fates(...ids)).toEqual(["stale", "delivered", "stale"]);
  expect(route.arrived()).toEqual([ids[0], ids[1], ids[1]]);
  await runJob(api, { action: "replay", destinationId, status: "skipped" });
  await expect.poll(() => route.fates(...ids)).toEqual(["delivered", "delivered", "delivered"]);
});

test("a backfilled, released or re-verified event does not supersede one that was received later", async () => {
  const { api, clock } = shared();
  const route = await timedRoute(api, { debounce: DEBOUNCE }, { enabled: false });
  const { id: sourceId } = route.source;
  const missed = await route.send({ id: 1, n: 0 }, { id: "repeated" });
  const onlyMissed = [await route.send({ id: 2, n: 0 }), await route.send({ id: 2, n: 1 })];
  const duplicate = await route.send({ id: 1, n: 0 }, { id: "repeated" });
  const failed = await route.send({ id: 1, n: 1 }, { secret: "the new one" });
  await route.change({ enabled: true });
  const latest = await route.send({ id: 1, n: 2 });

  await api.patch(`/sources/${sourceId}`, {
    verifier: { provider: "github", secrets: [GITHUB_SECRET, "the new one"] },
  });
  expect(await api.finished(await api.post(`/sources/${sourceId}/reverify`, {}))).toMatchObject({
    breakdown: { delivered: 1 },
  });
  await runJob(api, { action: "release", sourceId });
  await runJob(api, { action: "backfill", destinationId: route.destination.id });
  clock.advance(10_000);
  await expect.poll(() => route.fates(latest, ...onlyMissed)).toEqual(["delivered", "superseded", "delivered"]);
  for (const id of [missed, duplicate, failed]) expect((await route.deliveryOf(id)).supersededBy).toBe(latest);
});

test("a paused destination keeps only the last event of a key, and a dead one gives way too", async () => {
  const { api, clock } = shared();
  const route = await timedRoute(api, { debounce: DEBOUNCE }, { ordering: "fifo" });
  const ids = [await route.send({ id: 1, answer: 410 })];
  clock.advance(10_000);
  await api.delivery(ids[0], "dead");
  await route.change({ paused: true });
  for (const n of [1, 2]) {
    ids.push(await route.send({ id: 1, n }));
    clock.advance(60_000);
  }
  await route.change({ paused: false });
  await expect.poll(() => route.fates(...ids)).toEqual(["superseded", "superseded", "delivered"]);
});

test("a new maximum age reaches waiting deliveries, and a deleted route's limit still holds", async () => {
  const { api, clock } = shared();
  const [changed, deleted] = [
    await timedRoute(api, {}, { paused: true }),
    await timedRoute(api, { maxAgeSeconds: 5 }, { paused: true }),
  ];
  const ids = [await changed.send({}), await deleted.send({})];
  await api.patch(`/routes/${changed.id}`, { maxAgeSeconds: 5 });
  await api.delete(`/routes/${deleted.id}`);
  clock.advance(5001);
  for (const route of [changed, deleted]) await route.change({ paused: false });
  for (const id of ids)
    expect(await api.delivery(id, "skipped")).toMatchObject({ skipReason: "expired", attempts: [] });
});

test("erasure and retention forget an event's key and version, and a skipped delivery holds no event", async () => {
  const { api, clock, gateway } = shared();
  const { store } = gateway.services;
  const route = await timedRoute(api, { skipStale: SKIP_STALE });
  const erased = await route.send({ id: "customer@example.com", v: 99 });
  await api.delivery(erased, "delivered");
  const stale = await route.send({ id: "customer@example.com", v: 98 });
  expect(JSON.stringify(await store.deliveries.ofEvents([erased as never]))).not.toContain("customer");
  await api.delete(`/events/${erased}`);
  expect(await store.deliveries.ofEvents([erased as never])).toMatchObject([{ timing: null }]);
  await api.delivery(await route.send({ id: "customer@example.com", v: 5 }), "delivered");

  clock.advance(1000);
  const rules = { now: clock.now(), expiredBefore: clock.now(), overdueBefore: 0, acknowledged: new Map() };
  await store.retention.deleteEvents([stale as never], rules);
  expect((await api.request("GET", `/events/${stale}`)).status).toBe(404);
  await deleteEventsBefore(gateway, clock.now());
  await api.delivery(await route.send({ id: "customer@example.com", v: 4 }), "delivered");
});
