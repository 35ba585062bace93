// Whether an event on a debouncing route costs more when more keys are waiting.

import { randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Hookhold, type Route, startHookhold } from "../hookhold.ts";
import { flood } from "../load.ts";
import { startReceiver } from "../receiver.ts";
import { amount, atMost, medians, type Plan, printTable, type Target } from "../report.ts";
import { Scope } from "../scope.ts";
import { bodyOf, CONNECTIONS, headersOf, INCOMPRESSIBLE, KIB, type Template, type Workload } from "../workload.ts";

/** No burst ends during the run, so each event supersedes one that waits. */
const DEBOUNCE = { key: "body.key", seconds: 3600 };
/** A key is a number in hex. Each template fixes all its digits but the last, which the sender draws. */
const KEYS_IN_TEMPLATE = 16;

export function debounce({ rounds, seconds, stored }: Plan): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const keysFor = (share: number): number => Math.ceil((stored * share) / KEYS_IN_TEMPLATE) * KEYS_IN_TEMPLATE;
    const keys = { few: keysFor(0.01), many: keysFor(0.1) };
    const runs = { few: await prepare(scope, keys.few, seconds), many: await prepare(scope, keys.many, seconds) };
    const results = await medians(rounds, ["few", "many"], (name) => runs[name]());
    printTable(
      ["debounce keys waiting", "events admitted a second"],
      (["few", "many"] as const).map((name) => [amount(keys[name]), amount(results[name].eventsPerSecond)]),
    );
    const ratio = results.few.eventsPerSecond / results.many.eventsPerSecond;
    return [
      atMost(`an event's cost with ${amount(keys.many)} debounce keys, to that with ${amount(keys.few)}`, ratio, 1.25),
    ];
  });
}

/** Starts a gateway in which one event waits for each key, warms it up, and returns a function that times one run. */
async function prepare(
  scope: Scope,
  keys: number,
  seconds: number,
): Promise<() => Promise<{ eventsPerSecond: number }>> {
  const hookhold = await startHookhold(scope);
  const route = await hookhold.addRoute((await startReceiver(scope)).url);
  const { data } = await hookhold.api<{ data: { id: string }[] }>("GET", "/routes");
  await hookhold.api("PATCH", `/routes/${data[0]?.id}`, { debounce: DEBOUNCE });
  await sendEachKey(route, keys);
  await whenAdmitted(hookhold, keys);

  const workload = withKeys(keys);
  const run = async (): Promise<{ eventsPerSecond: number }> => {
    const startedAt = performance.now();
    const { acks } = await flood(scope, { urls: [route.ingestUrl], seconds, workload });
    await whenAdmitted(hookhold, keys);
    return { eventsPerSecond: (acks * 1000) / (performance.now() - startedAt) };
  };
  await run();
  return run;
}

async function sendEachKey({ ingestUrl }: Route, keys: number): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  const post = (key: number): Promise<void> => {
    const body = `{"key":"${key.toString(16).padStart(2, "0")}",${bodyOf(KIB).slice(1)}`;
    const headers = { ...headersOf(body), "x-github-delivery": randomUUID() };
    return new Promise((resolve, reject) => {
      request(ingestUrl, { method: "POST", agent, headers }, (response) => response.resume().on("end", resolve))
        .on("error", reject)
        .end(body);
    });
  };
  let next = 0;
  const sender = async (): Promise<void> => {
    while (next < keys) await post(next++);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, sender)).finally(() => agent.destroy());
}

function withKeys(keys: number): Workload {
  const [{ eventName, parts }] = INCOMPRESSIBLE.templates() as [Template];
  const [start, ...rest] = parts;
  const templateOf = (_: unknown, at: number): Template => ({
    eventName,
    parts: [`{"key":"${at.toString(16)}`, { kind: "hex", count: 1 }, `",${String(start).slice(1)}`, ...rest],
  });
  return { ...INCOMPRESSIBLE, templates: () => Array.from({ length: keys / KEYS_IN_TEMPLATE }, templateOf) };
}

/** Throws unless exactly one delivery then waits for each key. */
async function whenAdmitted(hookhold: Hookhold, keys: number): Promise<void> {
  while ((await hookhold.api<{ data: unknown[] }>("GET", "/events?outcome=pending&limit=1")).data.length > 0)
    await sleep(10);
  const { backlog } = await hookhold.api<{ backlog: { queued: number } }>("GET", "/stats");
  if (backlog.queued !== keys) throw new Error(`${backlog.queued} deliveries wait for ${keys} keys.`);
}
