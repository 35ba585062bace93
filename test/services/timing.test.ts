// Timing rules from the command line, and beside alerts, a wrong clock and a real kill.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS, rfc3339 } from "../../src/runtime/time.ts";
import { startWatchedGateway } from "../support/alerts.ts";
import { cliOf } from "../support/cli.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { sendSlack, sourceOf } from "../support/interactive.ts";
import { runJob } from "../support/jobs.ts";
import { startServer } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { freshSettings } from "../support/settings.ts";
import { tempDir } from "../support/temp-dir.ts";
import { DEBOUNCE, SKIP_STALE, timedRoute } from "../support/timed-route.ts";

test("bursts survive a SIGKILL, and the last event of each key arrives", async () => {
  const settings = await freshSettings();
  const first = await startServer(settings);
  const route = await timedRoute(
    first.api,
    { debounce: { ...DEBOUNCE, seconds: 1 }, skipStale: SKIP_STALE },
    { paused: true },
  );
  for (const v of [1, 3, 2]) await Promise.all([1, 2, 3, 4, 5].map((id) => route.source.send({ id, v })));
  await first.kill();

  const { api } = await startServer(settings);
  await api.until("/events?outcome=pending", ({ data }) => data.length === 0);
  await api.patch(`/destinations/${route.destination.id}`, { paused: false });
  await api.until("/stats", ({ totals }) => totals.deliveries.delivered === 5 && totals.deliveries.skipped === 10);
  expect(route.receiver.requests.map(({ text }) => JSON.parse(text).v)).toEqual([3, 3, 3, 3, 3]);
});

test("a delay raises no backlog alert until the delivery is overdue", async () => {
  const { api, clock, pass } = await startWatchedGateway();
  const route = await timedRoute(api, { delaySeconds: 4 * 3600 }, { paused: true });
  await route.send({});
  await pass(3 * HOUR_MS);
  expect(await pass(HOUR_MS)).toEqual([]);
  const dueAt = (await api.all("/deliveries"))[0].nextAttemptAt;
  expect(Date.parse(dueAt)).toBeLessThan(clock.now());
  await pass(HOUR_MS);
  expect(await pass(6 * MINUTE_MS)).toMatchObject([{ kind: "backlog_old", message: expect.stringContaining(dueAt) }]);
});

test.each(["best_effort", "fifo"])("under %s a delay keeps its length when the clock is set back", async (ordering) => {
  const { api, clock, gateway } = await startWatchedGateway();
  const route = await timedRoute(api, { delaySeconds: 60 }, { ordering });
  const ids = [await route.send({ n: 0 }), await route.send({ n: 1 })];
  const dueIn = (ms: number) =>
    api.until("/deliveries", ({ data }) =>
      data.every(({ nextAttemptAt }) => nextAttemptAt === rfc3339(clock.now() + ms)),
    );
  clock.step(-2 * HOUR_MS);
  clock.advance(1000);
  await dueIn(59_000);

  // Hookhold cannot know the size of a step that it was stopped for, so the wait starts again.
  await gateway.stop();
  clock.step(-2 * HOUR_MS);
  await gateway.restart();
  const { data } = await api.until("/deliveries", (page) =>
    page.data.every(({ nextAttemptAt }) => Date.parse(nextAttemptAt) <= clock.now() + 60_000),
  );
  expect(Date.parse(data[0].nextAttemptAt)).toBeGreaterThanOrEqual(clock.now() + 59_000);
  clock.advance(60_000);
  await expect.poll(() => route.fates(...ids)).toEqual(["delivered", "delivered"]);
});

test("the command and the file in docs/timing.md make the same route, which an export and the audit log show", async () => {
  const gateway = await startTestGateway();
  const { api } = gateway;
  const cli = cliOf(gateway);
  await githubSource(api, { name: "shopify" });
  await (await githubSource(api)).addDestination((await startReceiver()).url, { name: "search-index" });
  const page = readFileSync("docs/timing.md", "utf8");
  const command = /hookhold (routes create[^`]*?)\nhookhold/.exec(page)?.[1] as string;
  const route = await cli.json(command.split(/[\s\\]+/));
  const settings = {
    debounce: { key: "body.id", seconds: 10, maxSeconds: 60 },
    skipStale: { key: "body.id", version: "body.updated_at" },
  };
  expect(route).toMatchObject(settings);
  expect((await api.get("/config")).config.routes).toContainEqual({
    source: "shopify",
    destination: "search-index",
    ...settings,
  });

  const changed = await cli.json(
    `routes update ${route.id} --no-skip-stale --debounce-key body.id --debounce-seconds 120 --max-age-seconds 1h`,
  );
  expect(changed).toMatchObject({ skipStale: null, debounce: { seconds: 120 }, maxAgeSeconds: 3600 });
  expect(JSON.stringify((await api.get("/audit")).data[0].changes)).toContain("body.updated_at");

  const file = join(tempDir(), "hookhold.yaml");
  writeFileSync(file, /(?<=```yaml\n)[^`]*/.exec(page)?.[0] as string);
  expect((await cli.ok(["apply", "-f", file, "--yes"])).stdout).toContain("maxAgeSeconds");
  expect(await api.get(`/routes/${route.id}`)).toMatchObject({ ...settings, maxAgeSeconds: null });
});

test("a backfill does not run an old interactive request", async () => {
  const clock = new FakeClock();
  const { api } = await startTestGateway({}, { clock });
  const source = await sourceOf(api, "slack", { respondWith: false });
  const { id: destinationId } = await source.addDestination((await startReceiver()).url, { enabled: false });
  await sendSlack(source.ingestUrl, { command: "/deploy" });
  const { data } = await api.until("/events?outcome=accepted", (page) => page.data.length === 1);
  clock.advance(HOUR_MS);
  await api.patch(`/destinations/${destinationId}`, { enabled: true });
  await runJob(api, { action: "backfill", destinationId });
  expect(await api.delivery(data[0].id, "skipped")).toMatchObject({ skipReason: "expired" });
});
