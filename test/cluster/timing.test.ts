import { expect, test } from "vitest";
import { send } from "../support/api.ts";
import { startTwoNodes, via } from "../support/cluster.ts";
import { githubRequest } from "../support/github.ts";
import { SKIP_STALE, timedRoute } from "../support/timed-route.ts";

test("a burst that reaches both nodes collapses, and its highest version arrives after one of them stops", async () => {
  const { a, b } = await startTwoNodes();
  const settings = { debounce: { key: "body.id", seconds: 0.5 }, skipStale: SKIP_STALE };
  // Each route's lanes land on either node, so with several, some are on the node that stops.
  const routes = [];
  while (routes.length < 4) routes.push(await timedRoute(a.api, settings, { paused: true }));
  for (const [at, v] of [1, 3, 4, 2].entries())
    for (const { source } of routes) await send(via(at % 2 ? a : b, source.ingestUrl), githubRequest({ id: 1, v }));
  await a.api.until("/events?outcome=pending", ({ data }) => data.length === 0);

  await b.stop();
  for (const route of routes) await route.change({ paused: false });
  await a.api.until("/stats", ({ totals }) => totals.deliveries.delivered === 4 && totals.deliveries.skipped === 12);
  for (const { receiver } of routes) expect(receiver.requests.map(({ text }) => JSON.parse(text).v)).toEqual([4]);
});
