// Timing rules beside alerts, a wrong clock and a real kill.
import { expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS, rfc3339 } from "../../src/runtime/time.ts";
import { startWatchedGateway } from "../support/alerts.ts";
import { startServer } from "../support/process.ts";
import { freshSettings } from "../support/settings.ts";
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
