// What tracing costs the pipeline, and how long a scrape takes in a large install.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { ADMIN_KEY, startHookhold } from "../hookhold.ts";
import { measureRates, type Rates } from "../load.ts";
import { startHangingReceiver, startReceiver } from "../receiver.ts";
import { amount, atLeast, median, medians, type Plan, printTable, type Target, under } from "../report.ts";
import { Scope } from "../scope.ts";

const COLLECTORS = ["off", "working", "down", "hanging"] as const;
type CollectorState = (typeof COLLECTORS)[number];

const DESTINATIONS_PER_SOURCE = 10;
const SOURCES_PER_APPLY = 100;
const SCRAPES = 11;

async function collectorUrl(scope: Scope, state: CollectorState): Promise<string> {
  if (state === "off") return "";
  if (state === "working") return (await startReceiver(scope)).url;
  if (state === "hanging") return startHangingReceiver(scope);
  // It keeps its port, so that the spans can reach no other program.
  const server = createServer((socket) => socket.resetAndDestroy()).listen(0, "127.0.0.1");
  scope.onClose(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function scrape(url: string): Promise<string> {
  const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_KEY}` } });
  if (!response.ok) throw new Error(`/metrics answered ${response.status}.`);
  return response.text();
}

function ratesWith(state: CollectorState, seconds: number): Promise<Rates & { exported: number; dropped: number }> {
  return Scope.run(async (scope) => {
    const receiver = await startReceiver(scope);
    const hookhold = await startHookhold(scope, { OTEL_EXPORTER_OTLP_ENDPOINT: await collectorUrl(scope, state) });
    const { ingestUrl } = await hookhold.addRoute(receiver.url);
    const rates = await measureRates(scope, receiver, { urls: [ingestUrl], seconds });
    const metrics = await scrape(hookhold.url);
    const spans = (fate: string): number => Number(new RegExp(`fate="${fate}"} (\\d+)`).exec(metrics)?.[1] ?? 0);
    if (state !== "off" && !metrics.includes("hookhold_trace_spans_total")) throw new Error("Tracing did not start.");
    return { ...rates, exported: spans("exported"), dropped: spans("dropped") };
  });
}

/** Traces every event. The spans that were dropped are shown, because dropping them would flatter the rate. */
export async function tracing({ rounds, seconds }: Plan): Promise<Target[]> {
  const results = await medians(rounds, COLLECTORS, (state) => ratesWith(state, Math.ceil(seconds * 0.6)));
  const ratioOf = (state: CollectorState): number => results[state].deliveredPerSecond / results.off.deliveredPerSecond;
  printTable(
    ["collector", "delivered a second", "to off", "spans exported", "spans dropped"],
    COLLECTORS.map((state) => {
      const { deliveredPerSecond, exported, dropped } = results[state];
      return [state, amount(deliveredPerSecond), `${ratioOf(state).toFixed(2)}×`, amount(exported), amount(dropped)];
    }),
  );
  return [
    atLeast("rate with every event traced, to tracing off", ratioOf("working"), 0.75),
    atLeast("rate with a collector that is down, to tracing off", ratioOf("down"), 0.9),
    atLeast("rate with a collector that hangs, to tracing off", ratioOf("hanging"), 0.9),
  ];
}

/** Each destination is paused with one delivery waiting, so the scrape has a backlog to read for every one of them. */
function scrapeWith(destinationCount: number): Promise<{ ms: number; series: number; bytes: number }> {
  return Scope.run(async (scope) => {
    const [{ url }, hookhold] = await Promise.all([startReceiver(scope), startHookhold(scope)]);
    const names = Array.from({ length: destinationCount / DESTINATIONS_PER_SOURCE }, (_, n) => `source-${n}`);
    while (names.length > 0) {
      const sources = names.splice(0, SOURCES_PER_APPLY).map((name) => ({ name }));
      const routes = sources.flatMap(({ name }) =>
        Array.from({ length: DESTINATIONS_PER_SOURCE }, (_, n) => ({ source: name, destination: `${name}-${n}` })),
      );
      const destinations = routes.map(({ destination }) => ({ name: destination, url, paused: true }));
      const config = { sources, destinations, routes };
      const { changes } = await hookhold.api<{ changes: { ingestUrl?: string }[] }>("POST", "/config/apply", {
        config,
      });
      for (const { ingestUrl } of changes)
        if (ingestUrl) await (await fetch(ingestUrl, { method: "POST", body: "{}" })).text();
    }
    const times: number[] = [];
    let text = "";
    for (let tries = 0; times.length < SCRAPES; tries++) {
      if (tries > 20 * SCRAPES) throw new Error("The deliveries were not all queued.");
      const startedAt = performance.now();
      text = await scrape(hookhold.url);
      if (text.includes(`hookhold_deliveries{status="queued"} ${destinationCount}\n`))
        times.push(performance.now() - startedAt);
    }
    return { ms: median(times), series: text.match(/^\w/gm)?.length ?? 0, bytes: text.length };
  });
}

export async function largeScrape(): Promise<Target[]> {
  const [small, large] = [await scrapeWith(100), await scrapeWith(10_000)];
  printTable(
    ["destinations", "a scrape, ms", "series", "kB"],
    Object.entries({ 100: small, "10,000": large }).map(([count, { ms, series, bytes }]) => [
      count,
      ...[ms, series, bytes / 1000].map(amount),
    ]),
  );
  return [under("a scrape with 10,000 destinations", large.ms, 500, (ms) => `${amount(ms)} ms`)];
}
