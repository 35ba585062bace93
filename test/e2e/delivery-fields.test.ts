// A delivery's route, priority and not-before time.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { format1RoutesLoop } from "../../src/deliver/format-1-routes.ts";
import { NO_WAITS } from "../../src/model/timing/rule.ts";
import { copyDataDir, execute, expectedOf, FORMAT_1, loadDump, serveFixture } from "../released/open.ts";
import { eventIdsOf, type Scene, sendInOrder, startScene, times } from "../support/scene.ts";
import { STORE } from "../support/settings.ts";
import { NOW, storeWithARoute } from "../support/store.ts";

const rowOf = async ({ gateway }: Scene, eventId: string) =>
  (await gateway.services.store.deliveries.ofEvents([eventId as never]))[0];

/** The route has a delay for this one event only. */
async function sendDelayed({ source, api, clock }: Scene, notBefore: number) {
  const [route] = await api.all("/routes");
  const [latest] = await api.all("/events");
  if (latest) await api.admitted(latest.id);
  await api.patch(`/routes/${route.id}`, { delaySeconds: (notBefore - clock.now()) / 1000 });
  const id = await source.send({ notBefore });
  await api.admitted(id);
  await api.patch(`/routes/${route.id}`, { delaySeconds: null });
  return id;
}

test.each([false, true])("a first attempt waits for its not-before time (with a restart: %s)", async (restart) => {
  const scene = await startScene();
  const { api, clock, source, receiver, gateway, attempted } = scene;
  const warmUp = await source.send({ n: 0 });
  await api.delivery(warmUp, "delivered");
  const notBefore = clock.now() + 60_000;
  const delayed = await sendDelayed(scene, notBefore);
  if (restart) await gateway.restart();
  clock.advance(59_999);
  const overtaker = await source.send({ n: 1 });
  await api.delivery(overtaker, "delivered");
  expect(Date.parse((await api.delivery(delayed, "queued")).nextAttemptAt)).toBe(notBefore);

  clock.advance(1);
  expect(Date.parse((await attempted(delayed, 1)).attempts[0].startedAt)).toBe(notBefore);
  expect(eventIdsOf(receiver.requests)).toEqual([warmUp, overtaker, delayed]);
});

test("under FIFO a promoted head waits for its not-before time, and its line waits for it", async () => {
  const scene = await startScene({ destination: { ordering: "fifo", paused: true } });
  const { api, clock, source, receiver, gateway, attempted, change } = scene;
  const notBefore = clock.now() + 60_000;
  const ids = [await source.send({ n: 0 }), await sendDelayed(scene, notBefore), await source.send({ n: 1 })];
  await api.admitted(ids[2]);
  await change({ paused: false });
  await api.delivery(ids[0], "delivered");
  expect(await rowOf(scene, ids[1])).toMatchObject({ status: "queued", dueAt: notBefore });

  await gateway.restart();
  clock.advance(60_000);
  await api.delivery(ids[2], "delivered");
  expect(Date.parse((await attempted(ids[1], 1)).attempts[0].startedAt)).toBe(notBefore);
  expect(eventIdsOf(receiver.requests)).toEqual(ids);
});

test("a not-before time survives changes of ordering, and a replay drops it", async () => {
  const scene = await startScene();
  const notBefore = scene.clock.now() + 60_000;
  const id = await sendDelayed(scene, notBefore);
  for (const [ordering, orderKey] of [
    ["fifo", "*"],
    ["best_effort", null],
  ]) {
    await scene.change({ ordering });
    await expect.poll(() => rowOf(scene, id)).toMatchObject({ orderKey, dueAt: notBefore, attemptCount: 0 });
  }
  await scene.api.post(`/events/${id}/replay`, {});
  await scene.api.delivery(id, "delivered");
});

test("a backlog does not starve a delayed delivery that has fallen due", async () => {
  const { capture, admit, decisionOf, queue, due } = await storeWithARoute();
  const decisions = (await capture(2)).map((id) => decisionOf(id));
  decisions[0].deliveries[0].plan = { ...NO_WAITS, timing: {}, delayMs: 2 };
  decisions[1].deliveries[0].plan = { ...NO_WAITS, timing: {}, delayMs: 1 };
  await admit(decisions);
  await queue(5);
  const positions = ({ firstAttempts }) => firstAttempts.map(({ delivery }) => delivery.position);
  expect(positions(await due(2, NOW + 1))).toEqual([2, 3]);
  expect(await due(2, NOW + 1)).toMatchObject({ nextFirstAttemptAt: 0 });
  expect(positions(await due(100, NOW + 1))).toEqual([2, 3, 4, 5, 6, 7]);
  expect(await due(100, NOW + 1)).toMatchObject({ nextFirstAttemptAt: NOW + 2 });
});

test("a delivery keeps its deleted route until a replay, and only jobs queue at bulk priority", async () => {
  const scene = await startScene({ destination: { paused: true } });
  const { api, source, destination } = scene;
  const ids = await sendInOrder(
    source,
    times(2, (n) => ({ n })),
  );
  await api.admitted(ids[1]);
  const [old] = await api.all("/routes");
  await api.delete(`/routes/${old.id}`);
  const missed = await source.send({ n: 2 });
  await api.admitted(missed);
  const route = await api.post("/routes", { sourceId: old.sourceId, destinationId: destination.id });
  expect(await rowOf(scene, ids[0])).toMatchObject({ routeId: old.id, priority: 0, notBefore: null });

  await api.post(`/events/${ids[0]}/replay`, {});
  expect(await rowOf(scene, ids[0])).toMatchObject({ routeId: route.id, priority: 0 });
  const run = async (job: object) => api.finished(await api.post("/jobs", { destinationId: destination.id, ...job }));
  await run({ action: "replay", status: ["queued"] });
  await run({ action: "backfill", since: new Date(0).toISOString() });
  for (const id of [ids[1], missed])
    expect(await rowOf(scene, id)).toMatchObject({ routeId: route.id, priority: 1, dueAt: 0 });
});

test("open deliveries of format 1 get their priority, and their route unless it is younger than they are", async () => {
  const folder = join(FORMAT_1, STORE);
  const settings = STORE === "sqlite" ? { dataDir: copyDataDir(folder) } : await loadDump(folder);
  const older = "00000000-0000-7000-8000-000000000000";
  // One delivery is made older than its route, and another is queued as a bulk replay of the release would do it.
  await execute(
    settings,
    `update deliveries set id = '${older}' where id = (
      select min(id) from deliveries where status = 'queued' and "attemptCount" = 0 and "scheduledAt" = 0);
    update deliveries set "scheduledAt" = 1, "dueAt" = 1 where id = (
      select max(id) from deliveries where status = 'queued' and "dueAt" = 0)`,
  );
  const { api, services } = await serveFixture(settings, expectedOf(folder).writtenAt, { delivers: false });
  const { store, catalog } = services;
  const ids = (await api.all("/deliveries")).map(({ id }) => id);
  expect(await store.queue.lacksRoutes()).toBe(true);
  const loop = format1RoutesLoop(services);
  onTestFinished(() => loop.stop());
  loop.wake();
  await expect.poll(() => store.queue.lacksRoutes()).toBe(false);

  const rows = [...(await store.deliveries.byIds(ids)).values()];
  expect(ids).toContain(older);
  for (const { id, status, routeId, sourceId, destinationId } of rows) {
    const isKnown = (status === "queued" || status === "retrying") && id !== older;
    expect(routeId, `${id} ${status}`).toBe(isKnown ? catalog.routeBetween(sourceId, destinationId)?.id : null);
  }
  const queued = rows.filter(({ status }) => status === "queued");
  expect(new Set(queued.map(({ priority }) => priority))).toEqual(new Set([0, 1]));
  expect(queued.filter(({ dueAt, scheduledAt }) => dueAt || scheduledAt)).toEqual([]);
});
