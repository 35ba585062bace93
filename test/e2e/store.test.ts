// What every store must do, whatever its database.
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Delivery } from "../../src/model/delivery.ts";
import type { EventId } from "../../src/model/ids.ts";
import { StoreUnavailableError } from "../../src/store/errors.ts";
import { SCHEMA_VERSION } from "../../src/store/migrations/index.ts";
import { DATABASE_FILE } from "../../src/store/sqlite/index.ts";
import { runSql } from "../support/postgres.ts";
import { times } from "../support/scene.ts";
import { NOW, openTestStore, storeWithARoute } from "../support/store.ts";

test("seq counts from 1 in the order of the calls, and goes on after the store is opened again", async () => {
  const { store, settings, captureOf } = await storeWithARoute();
  expect(await Promise.all(times(500, () => store.intake.capture(captureOf())))).toEqual(times(500, (n) => n + 1));
  await store.close();
  expect(await (await openTestStore(settings)).intake.capture(captureOf())).toBe(501);
});

test("one bad row fails alone, and leaves no gap in seq", async () => {
  const { store, captureOf, capture } = await storeWithARoute();
  const [taken] = await capture(1);
  const captures = times(50, () => captureOf());
  captures[7] = captureOf({ id: taken });
  captures[31] = captureOf({ headers: "[]", path: null as never });

  const results = await Promise.allSettled(captures.map(store.intake.capture));
  const failed = results.flatMap((result, at) => (result.status === "rejected" ? [{ at, error: result.reason }] : []));
  expect(failed.map(({ at }) => at)).toEqual([7, 31]);
  for (const { error } of failed) expect(error).not.toBeInstanceOf(StoreUnavailableError);
  expect(results.flatMap((result) => (result.status === "fulfilled" ? result.value : []))).toEqual(
    times(48, (n) => n + 2),
  );
});

test("any bytes and any text come back as they went in", async () => {
  const { store, captureOf } = await storeWithARoute();
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("", "NULL", "{a,b}", '"', "\\", "\\x00", "'); --", "$1"),
  );
  const request = fc.record({ body: fc.uint8Array(), path: text, query: text, credentials: fc.option(text) });
  await fc.assert(
    fc.asyncProperty(fc.array(request, { maxLength: 20 }), async (requests) => {
      const captures = requests.map((given) => captureOf(given));
      await Promise.all(captures.map(store.intake.capture));
      const stored = await store.events.requests(captures.map(({ request }) => request.id));
      for (const { request } of captures) {
        const found = stored.get(request.id);
        expect({ ...found, body: [...(found?.body ?? [])] }).toEqual({ ...request, body: [...request.body] });
      }
    }),
    { seed: 4, numRuns: 25 },
  );
});

test("NUL and a lone surrogate fail neither a write nor a look-up", async () => {
  const { store, workspaceId, capture, admit, decisionOf } = await storeWithARoute();
  const [id] = (await capture(1)) as [EventId];
  const eventType = "a\0b\ud800";
  await admit([decisionOf(id, { eventType })]);
  const page = { order: "desc", limit: 10 } as const;
  expect(await store.events.list({ workspaceId, outcomes: ["accepted"], eventType }, page)).toMatchObject([{ id }]);
  expect((await store.events.get(["\0" as EventId])).size).toBe(0);
});

test("numbers come back as numbers, up to the largest safe one", async () => {
  const { store, workspaceId, queue } = await storeWithARoute();
  await store.watermarks.advance({ ownerId: "a", name: "n", workspaceId, value: Number.MAX_SAFE_INTEGER });
  await store.watermarks.advance({ ownerId: "a", name: "n", workspaceId, value: 5 });
  expect(await store.watermarks.get("n", ["a"])).toEqual(new Map([["a", Number.MAX_SAFE_INTEGER]]));
  await queue(3);
  expect(await store.events.count({ workspaceId, outcomes: ["accepted"] }, await store.meta.newestId())).toBe(3);
});

test("an event that is admitted twice at once gets one delivery, and counts once", async () => {
  const { store, workspaceId, capture, admit, decisionOf, due } = await storeWithARoute();
  const ids = await capture(20);
  const results = await Promise.all(times(2, () => admit(ids.map((id) => decisionOf(id)))));
  expect(results.map(({ deliveries }) => deliveries.length)).toEqual([20, 0]);
  expect((await due()).firstAttempts.map(({ delivery }) => delivery.position)).toEqual(times(20, (n) => n + 1));
  expect(await store.stats.series([workspaceId], "month", 0)).toMatchObject([{ accepted: 20, verified: 20 }]);
});

test("a dedup key holds within a batch and across batches", async () => {
  const { store, capture, admit, decisionOf } = await storeWithARoute();
  const ids = await capture(3);
  const decisions = ids.map((id) => decisionOf(id, { dedup: { id: "key", windowMs: 60_000 } }));
  expect([await admit(decisions.slice(0, 2)), await admit(decisions.slice(2))]).toMatchObject([
    { passed: 2, accepted: 1, deliveries: [{ eventId: ids[0] }] },
    { passed: 1, accepted: 0, deliveries: [] },
  ]);
  const events = await store.events.get(ids);
  expect(ids.map((id) => events.get(id)?.outcome)).toEqual(["accepted", "duplicate", "duplicate"]);
});

test("a write that fails halfway changes nothing", async () => {
  const { store, sourceId, capture, admit, decisionOf, queue, due } = await storeWithARoute();
  const [{ id, destinationId }] = (await queue(1)) as [Delivery];
  const [eventId] = (await capture(1)) as [EventId];
  await expect(
    admit([decisionOf(eventId, { deliveries: [{ id, destinationId, routeId: id, orderKey: "" }] })]),
  ).rejects.toThrow();
  expect((await store.intake.pending(sourceId, 0, 10, 1000)).events).toMatchObject([{ request: { id: eventId } }]);
  expect(await due()).toMatchObject({ lastPosition: 1 });
});

test("under FIFO only the head is due, and recording it, once, promotes the next", async () => {
  const { store, queue, due, successOf } = await storeWithARoute({}, "fifo");
  const [first, second] = (await queue(3)) as [Delivery, Delivery];
  const dueIds = async () => (await due()).firstAttempts.map(({ delivery }) => delivery.id);
  expect(await dueIds()).toEqual([first.id]);
  expect(await Promise.all(times(2, () => store.queue.record(successOf(first.id))))).toEqual([true, false]);
  expect(await dueIds()).toEqual([second.id]);
  expect(await store.deliveries.attempts(first.id, 10, NOW)).toHaveLength(1);
});

test("a result that comes after a cancel is kept, and does not undo it", async () => {
  const { store, queue, successOf } = await storeWithARoute();
  const [delivery] = (await queue(1)) as [Delivery];
  await store.deliveries.cancel({ targets: [delivery], now: NOW });
  expect(await store.queue.record(successOf(delivery.id))).toBe(false);
  expect(await store.deliveries.get(delivery.id)).toMatchObject({ status: "cancelled", attemptCount: 1 });
});

test("of changes to the settings from one version, one commits", async () => {
  const { store } = await storeWithARoute();
  const change = { baseVersion: 1, rows: [], sources: [], destinations: [] };
  const results = await Promise.all(times(3, () => store.settings.commit(change)));
  expect(results.sort()).toEqual(["committed", "stale", "stale"]);
});

test("a closed store is unavailable", async () => {
  const { store, workspaceId, captureOf } = await storeWithARoute();
  await store.close();
  await expect(store.intake.capture(captureOf())).rejects.toThrow(StoreUnavailableError);
  await expect(store.meta.get("x")).rejects.toThrow(StoreUnavailableError);
  await expect(store.stats.series([workspaceId], "month", 0)).rejects.toThrow(StoreUnavailableError);
});

test("a store that a newer Hookhold wrote is refused", async () => {
  const { store, settings } = await storeWithARoute();
  await store.close();
  const upgrade = `update meta set value = '${SCHEMA_VERSION + 1}' where id = 'schemaVersion'`;
  if (settings.databaseUrl) await runSql(settings.databaseUrl, upgrade);
  else new Database(join(settings.dataDir as string, DATABASE_FILE)).exec(upgrade).close();
  await expect(openTestStore(settings)).rejects.toThrow(/A newer Hookhold wrote it/);
});

test("a source's pending events are paged in order, whether it has most of the workspace's or a few old ones", async () => {
  const { store, workspaceId, sourceId, captureOf, capture } = await storeWithARoute();
  const quiet = { id: `${sourceId.slice(0, -4)}0000` as typeof sourceId, workspaceId };
  await store.settings.commit({ baseVersion: 1, rows: [], sources: [quiet], destinations: [] });
  const few = times(3, () => ({ ...captureOf(), sourceId: quiet.id }));
  await Promise.all(few.map(store.intake.capture));
  const many = await capture(1100);
  const newestOf = async (id: typeof sourceId, cursor?: string) => {
    const filter = { workspaceId, sourceIds: [id], outcomes: ["pending" as const] };
    return (await store.events.list(filter, { order: "desc", cursor, limit: 2 })).map((event) => event.id);
  };

  const ids = few.map(({ request }) => request.id).sort();
  expect(await newestOf(quiet.id)).toEqual([ids[2], ids[1]]);
  expect(await newestOf(quiet.id, ids[1])).toEqual([ids[0]]);
  expect(await newestOf(sourceId)).toEqual(many.sort().reverse().slice(0, 2));
});
