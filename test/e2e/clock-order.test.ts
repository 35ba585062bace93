import { expect, test } from "vitest";
import { IdGenerator } from "../../src/model/ids.ts";
import { DAY_MS, HOUR_MS } from "../../src/runtime/time.ts";
import { sqlOn } from "../support/database.ts";
import { GITHUB_SECRET } from "../support/github.ts";
import { eventIdsOf, sendInOrder, startScene } from "../support/scene.ts";

const STEPS = [
  ["two hours", 2 * HOUR_MS],
  ["a year", 365 * DAY_MS],
] as const;

const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);

test.each(STEPS)("after a step back of %s, lists keep their order and their true times", async (_, stepMs) => {
  const { api, clock, source, receiver, destination } = await startScene({ destination: { ordering: "fifo" } });
  const rightTime = new Date(clock.now()).toISOString();
  clock.step(stepMs);
  const before = await sendInOrder(source, [{ n: 0 }, { n: 1 }]);
  await api.delivery(before[1] as string, "delivered");
  clock.step(-stepMs);
  const after = await sendInOrder(source, [{ n: 2 }, { n: 3 }]);
  await api.delivery(after[1] as string, "delivered");

  const all = [...before, ...after];
  expect(idsOf(await api.all("/events"))).toEqual(all.toReversed());
  const { nextCursor } = await api.get("/events?limit=2");
  expect(idsOf((await api.get(`/events?cursor=${nextCursor}`)).data)).toEqual(before.toReversed());
  const deliveries = await api.all("/deliveries");
  expect(deliveries.map(({ eventId }: any) => eventId)).toEqual(all.toReversed());
  expect(deliveries[0].createdAt).toBe(rightTime);

  const between = new Date(clock.now() + HOUR_MS).toISOString();
  expect(idsOf(await api.all(`/events?until=${between}`))).toEqual(after.toReversed());
  expect(idsOf(await api.all(`/events?since=${between}`))).toEqual(before.toReversed());
  const counted = await api.post("/jobs", { action: "replay", status: ["delivered"], until: between, dryRun: true });
  expect(await api.finished(counted)).toMatchObject({ total: 2, affected: 2 });

  await api.post("/jobs", { action: "replay", destinationId: destination.id });
  expect(eventIdsOf(await receiver.received(8))).toEqual([...all, ...all]);
});

test.each(STEPS)("after a step back of %s, jobs cover what was stored before them", async (_, stepMs) => {
  const { api, clock, source, destination, backlog } = await startScene({ destination: { paused: true } });
  await sendInOrder(source, [{ n: 0 }, { n: 1 }]);
  await backlog({ queued: 2 });
  const setSecret = (secret: string) =>
    api.patch(`/sources/${source.id}`, { verifier: { provider: "github", secrets: [secret] } });
  await setSecret("a-mistyped-secret");
  await api.admitted(await source.send({ n: 2 }));
  await setSecret(GITHUB_SECRET);

  clock.step(-stepMs);
  const reverify = await api.post(`/sources/${source.id}/reverify`, {});
  expect(await api.finished(reverify)).toMatchObject({ status: "done", total: 1, affected: 1 });
  const cancel = await api.post("/jobs", { action: "cancel", destinationId: destination.id });
  expect(await api.finished(cancel)).toMatchObject({ status: "done", total: 3, affected: 3 });
  await backlog({ queued: 0 });
  expect(idsOf(await api.all("/jobs"))).toEqual([cancel.id, reverify.id]);
});

test("a job leaves out later rows, even those whose ids sort earlier, as a node whose clock is behind makes them", async () => {
  const { gateway, api, source, destination, backlog } = await startScene({ destination: { paused: true } });
  await sendInOrder(source, [{ n: 0 }, { n: 1 }]);
  await backlog({ queued: 2 });
  const jobs = [];
  for (const action of ["cancel", "replay"]) {
    jobs.push(await api.finished(await api.post("/jobs", { action, destinationId: destination.id, dryRun: true })));
  }
  await source.send({ n: 2 });
  await backlog({ queued: 3 });

  // Both start over, as if they had not had their turn yet, with an end that every id sorts before.
  const anew = `status = 'running', cursor = null, processed = 0, affected = 0`;
  await sqlOn(gateway.settings, `delete from "countedPages"`);
  await sqlOn(gateway.settings, `update jobs set ${anew}, bound = replace(bound, '"endId":"0', '"endId":"f')`);
  gateway.services.signals.emit("jobs", "");
  for (const job of jobs) expect(await api.finished(job)).toMatchObject({ total: 2, affected: 2 });
});

test("new ids sort after one that an earlier run, or another node, made with its clock ahead", async () => {
  const { gateway, api, clock, source } = await startScene();
  const job = await api.finished(await api.post("/jobs", { action: "replay", status: ["dead"] }));
  const ahead = new IdGenerator(() => 0).next(clock.now() + 3650 * DAY_MS);
  await sqlOn(gateway.settings, `update jobs set id = '${ahead}' where id = '${job.id}'`);
  // On PostgreSQL a running node learns of it by itself.
  if (!gateway.settings.databaseUrl) await gateway.restart();
  await expect.poll(async () => (await source.send({})) > ahead).toBe(true);
});
