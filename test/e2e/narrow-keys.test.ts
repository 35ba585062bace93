import { expect, test, vi } from "vitest";
import { idFloor } from "../../src/model/ids.ts";
import type { Trigger } from "../../src/model/settings.ts";
import { MINUTE_MS, rfc3339 } from "../../src/runtime/time.ts";
import { startWatchedGateway } from "../support/alerts.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { packAll, packsIn } from "../support/packs.ts";
import { startReceiver } from "../support/receiver.ts";
import { signIn } from "../support/sign-in.ts";

test("a key stops at its expiry, with its sign-in and its open long poll, and makes nothing that outlives it", async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway({}, { clock });
  const { api, as } = gateway;
  const expiresAt = rfc3339(clock.now() + 20_000);
  const made = await api.post("/keys", { name: "temp", scopes: ["write"], expiresAt });
  expect(made).toMatchObject({ expiresAt, expired: false, createdBy: { kind: "admin" } });
  const temp = as(made.key);
  const create = async (more: object) =>
    (await temp.request("POST", "/keys", { name: `key ${crypto.randomUUID()}`, scopes: ["read"], ...more })).body;

  expect(await create({})).toMatchObject({ expiresAt, createdBy: { kind: "key", keyId: made.id, name: "temp" } });
  expect(await create({ expiresAt: rfc3339(clock.now() + 1000) })).toMatchObject({ expired: false });
  for (const later of [null, rfc3339(clock.now() + 20_001)])
    expect(await create({ expiresAt: later })).toMatchObject({ status: 403 });
  expect(await create({ expiresAt: rfc3339(clock.now()) })).toMatchObject({ errors: [{ field: "expiresAt" }] });
  for (const scope of ["write", "plan"])
    expect(await create({ scopes: [scope], sources: ["starter"] })).toMatchObject({ errors: [{ field: "sources" }] });
  expect(await create({ sources: [] })).toMatchObject({ status: 422 });
  expect((await temp.request("POST", "/members", { email: "me@example.com", role: "admin" })).status).toBe(403);

  const dashboard = await signIn(gateway.url, { key: made.key });
  await temp.post("/triggers", { sourceId: "starter", name: "agent" });
  const timers = vi.spyOn(clock, "after");
  const waiting = temp.request("GET", "/triggers/agent/wait?waitSeconds=50");
  await expect.poll(() => timers.mock.calls.map(([delayMs]) => delayMs)).toContain(20_000);
  clock.advance(20_000);
  expect((await waiting).status).toBe(401);
  expect((await temp.request("GET", "/sources")).body).toMatchObject({
    status: 401,
    detail: "The API key has expired.",
  });
  expect((await dashboard.request("GET", "/sources")).status).toBe(401);
  expect(await api.get("/keys/temp")).toMatchObject({ expired: true });
});

test("a consume key deletes only the triggers that it made", async () => {
  const { api, as, services } = await startTestGateway();
  const consumer = async (name: string) => as((await api.post("/keys", { name, scopes: ["consume"] })).key);
  const [maker, other] = [await consumer("maker"), await consumer("other")];
  const trigger = { sourceId: "starter", name: "agent" };
  expect(await maker.post("/triggers", trigger)).toMatchObject({ createdBy: { name: "maker" } });
  // Asking for the same trigger again does not take it over.
  expect(await other.post("/triggers", trigger)).toMatchObject({ existing: true, createdBy: { name: "maker" } });
  expect((await other.request("DELETE", "/triggers/agent")).status).toBe(403);
  await maker.delete("/triggers/agent");

  // Version 0.1.0 stored no maker, so the audit log decides.
  const { id } = await maker.post("/triggers", trigger);
  const { catalog } = services;
  await catalog.change((draft) =>
    draft.put("trigger", { ...(catalog.get("trigger", id) as Trigger), createdBy: null, ownerId: null }),
  );
  expect((await other.request("DELETE", "/triggers/agent")).status).toBe(403);
  await maker.delete("/triggers/agent");
});

test("an export breaks off when its key is revoked", async () => {
  const { api, as, services } = await startTestGateway();
  const source = await githubSource(api);
  for (const word of ["first", "second"]) await api.admitted(await source.send({ word }));
  const reader = as((await api.post("/keys", { name: "reader", scopes: ["read"] })).key);
  const run = services.bodies.run.bind(services.bodies);
  const lines = vi.spyOn(services.bodies, "run").mockImplementationOnce(async (...args) => {
    await api.delete("/keys/reader");
    return run(...args);
  });
  const answer = await reader.request("GET", "/events/export").then(({ text }) => text, String);
  expect(answer).not.toContain("second");
  expect(lines).toHaveBeenCalledOnce();
});

test("a plan key gets the same plan as a write key, without whole URLs, and changes nothing", async () => {
  const { api, as } = await startTestGateway();
  const destination = (path: string) => ({ name: "app", url: `http://127.0.0.1:9/${path}` });
  const configOf = (path: string) => ({
    sources: [{ name: "starter" }, { name: path }],
    destinations: [destination(path)],
  });
  await api.post("/config/apply", { config: { destinations: [destination("stored-secret")] } });
  const planner = as((await api.post("/keys", { name: "pull requests", scopes: ["plan"] })).key);
  const before = await api.get("/audit");

  const request = { config: configOf("new"), dryRun: true, prune: true };
  const plan = await planner.post("/config/apply", request);
  expect(plan).toMatchObject({ applied: false, planHash: (await api.post("/config/apply", request)).planHash });
  expect(plan.changes).toHaveLength(2);
  expect(JSON.stringify(plan)).not.toMatch(/stored-secret|\/in\//);
  expect(await api.get("/audit")).toEqual(before);
});

test("counts, errors, search, alerts, jobs and the audit log tell a limited key only of its own sources", async () => {
  const { gateway, api, pass } = await startWatchedGateway();
  const receiver = await startReceiver(({ text }) => JSON.parse(text).status);
  const [mine, theirs] = [await githubSource(api), await githubSource(api)];
  const once = { retryScheduleSeconds: [] };
  const shared = await mine.addDestination(receiver.url, { name: "shared", ...once });
  const own = await mine.addDestination(receiver.url, { name: "own", ...once });
  const route = await api.post("/routes", { sourceId: theirs.id, destinationId: shared.id });
  const settled = (id: string) =>
    api.until(
      `/deliveries?eventId=${id}`,
      ({ data }) => data.length > 0 && data.every(({ attemptCount }) => attemptCount > 0),
    );
  const myEvent = await mine.send({ status: 404, word: "needle" });
  await settled(myEvent);
  const theirEvents: string[] = [];
  for (const status of [200, 418, 418])
    await settled(theirEvents[theirEvents.push(await theirs.send({ status, word: "needle" })) - 1] as string);
  await api.post("/jobs", { action: "replay", dryRun: true });
  await api.post("/config/apply", {
    config: { sources: [{ name: "github", alertIfSilentSeconds: 86_400 }, { name: "secret-project" }] },
  });
  expect(await pass(MINUTE_MS)).toHaveLength(2);
  const limited = gateway.as(
    (await api.post("/keys", { name: "limited", scopes: ["operate"], sources: ["github"] })).key,
  );
  const idsIn = async (path: string) => (await limited.all(path)).map(({ id }) => id);

  const expectOnlyMine = async () => {
    expect(await limited.get("/destinations/shared")).toMatchObject({
      backlog: { dead: 1 },
      lastError: expect.stringContaining("404"),
      lastSuccessAt: null,
      routes: [{ sourceId: mine.id }],
    });
    expect(await limited.get("/stats")).toMatchObject({
      totals: { events: { accepted: 1 }, deliveries: { attempts: 1, dead: 1, delivered: 0 } },
      backlog: { dead: 2 },
      uncountedDestinationIds: [shared.id],
    });
    expect(await limited.get("/usage")).toMatchObject({ acceptedEvents: 1, attempts: 1, sources: [{ id: mine.id }] });
    expect((await limited.get("/alerts")).data).toMatchObject([{ subject: { id: own.id } }]);
    expect(await idsIn("/deliveries?destinationId=shared")).toHaveLength(1);
  };
  expect(await api.get("/destinations/shared")).toMatchObject({ backlog: { dead: 3 }, hasHiddenRoutes: false });
  await expectOnlyMine();
  expect((await limited.request("PATCH", "/destinations/shared", { paused: true })).status).toBe(403);
  expect(await limited.patch("/destinations/own", { paused: false })).toMatchObject({ paused: false });
  // The other source's deliveries outlast its route.
  await api.delete(`/routes/${route.id}`);
  await expectOnlyMine();

  expect(await idsIn("/events?q=needle")).toEqual([myEvent]);
  expect(await idsIn(`/events?q=${theirEvents[0]}`)).toEqual([]);
  const exported = await limited.request("GET", "/events/export");
  expect([JSON.parse(exported.text).id, exported.headers["x-hookhold-total"]]).toEqual([myEvent, "1"]);
  const entries = await limited.all("/audit");
  expect(entries.find(({ action }) => action === "config.apply").changes).toMatchObject([{ id: mine.id }]);
  expect(JSON.stringify(entries)).not.toMatch(new RegExp(`secret-project|${theirs.id}`));

  const [theirJob] = (await api.get("/jobs")).data;
  expect((await limited.request("POST", "/jobs", { action: "replay", countedBy: theirJob.id })).status).toBe(422);
  const counted = await limited.finished(
    await limited.post("/jobs", { action: "cancel", status: "dead", dryRun: true }),
  );
  const job = await limited.finished(await limited.post("/jobs", { action: "cancel", countedBy: counted.id }));
  expect(job).toMatchObject({ affected: 2, selection: { sourceId: mine.id } });
  expect(await idsIn("/jobs")).toEqual([job.id, counted.id]);
  expect(await api.get("/destinations/shared")).toMatchObject({ backlog: { dead: 2 } });
});

test("a limited key reads only its own events from a pack that also holds another source's", async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway({}, { clock });
  const { api } = gateway;
  const [mine, theirs] = [await githubSource(api), await githubSource(api)];
  const [myEvent, theirEvent] = [await mine.send({ word: "needle" }), await theirs.send({ word: "needle private" })];
  for (const id of [myEvent, theirEvent]) await api.admitted(id);
  const limited = gateway.as((await api.post("/keys", { name: "limited", scopes: ["read"], sources: [mine.id] })).key);

  const expectOnlyMine = async () => {
    expect((await api.get("/events?q=needle")).data).toHaveLength(2);
    expect((await limited.get("/events?q=needle")).data).toMatchObject([{ id: myEvent }]);
    // Nothing in the answer, such as a count of what was searched, may tell that the other source has the word.
    expect(await limited.get("/events?q=private")).toEqual(await limited.get("/events?q=nowhere"));
    expect(JSON.parse((await limited.request("GET", "/events/export?q=needle")).text).id).toBe(myEvent);
    expect((await limited.request("GET", `/events/${theirEvent}/body`)).status).toBe(404);
  };
  await expectOnlyMine();
  await packAll(gateway.settings, clock);
  expect(await packsIn(gateway.settings)).toMatchObject([{ count: 2 }]);
  await expectOnlyMine();

  // A search asks the packs' filters only past 2000 events. When its time is up, the cursor says where it stopped.
  const filter = { workspaceId: (await api.get("/whoami")).workspace.id, sourceIds: [mine.id], outcomes: ["accepted"] };
  const slice = { cursor: idFloor(clock.now() + MINUTE_MS), limit: 10, budgetMs: -1, maxDecodedBytes: 1024 };
  const filtered = (text: string) => gateway.services.store.events.searchPacks(filter, { ...slice, text });
  expect((await filtered("needle")).events).toMatchObject([{ id: myEvent }]);
  expect(await filtered("private")).toEqual(await filtered("nowhere"));
});
