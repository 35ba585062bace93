// What shaping costs the routes that use it, and the routes and workspaces that do not.
import { setTimeout as sleep } from "node:timers/promises";
import { startHookhold, type Workspace } from "../hookhold.ts";
import { measureRates, type Rates } from "../load.ts";
import { startQuietWorkspace } from "../quiet-workspace.ts";
import { startReceiver } from "../receiver.ts";
import { amount, atLeast, medians, type Plan, percentile, printTable, type Target, under } from "../report.ts";
import { Scope } from "../scope.ts";
import { bodyOf, headersOf, KIB } from "../workload.ts";

/** It changes the body, and keeps `n` first, where the benchmark's receiver reads it. */
const SMALL_TRANSFORM = {
  transform: {
    code: `export default (request, context) => {
      const { email, ...rest } = request.body;
      return { ...request, body: { ...rest, domain: email.split("@")[1], type: context.eventType } };
    };`,
  },
};

const CASES = ["no shaping", "no shaping, beside a route that shapes", "redact", "transform"] as const;
type Case = (typeof CASES)[number];
const SETTINGS: Partial<Record<Case, object>> = { redact: { redact: ["body.**.email"] }, transform: SMALL_TRANSFORM };

const HOSTILE_CODE = [
  "for (;;);",
  "new Array(2 ** 32 - 1).indexOf(1);",
  "const all = []; for (;;) all.push(new Uint8Array(1e7).fill(1));",
  "const down = () => down() + 1; down();",
  "return { body: 'x'.repeat(3e7) };",
];

async function post(ingestUrl: string, n: number): Promise<void> {
  const body = bodyOf(KIB, n);
  const headers = { ...headersOf(body), "x-github-delivery": crypto.randomUUID() };
  const response = await fetch(ingestUrl, { method: "POST", headers, body });
  if (!response.ok) throw new Error(`Ingest answered ${response.status}.`);
  await response.arrayBuffer();
}

function ratesOf(name: Case, seconds: number): Promise<Rates> {
  return Scope.run(async (scope) => {
    const receiver = await startReceiver(scope);
    const hookhold = await startHookhold(scope);
    if (name === "no shaping, beside a route that shapes") {
      await post((await hookhold.addRoute(receiver.url, SMALL_TRANSFORM)).ingestUrl, 0);
      await receiver.reach(1);
    }
    const { ingestUrl } = await hookhold.addRoute(receiver.url, SETTINGS[name]);
    return measureRates(scope, receiver, { urls: [ingestUrl], seconds });
  });
}

export async function shaping({ rounds, seconds }: Plan): Promise<Target[]> {
  const results = await medians(rounds, CASES, (name) => ratesOf(name, Math.ceil(seconds * 0.6)));
  const ratioOf = (name: Case): number => results[name].deliveredPerSecond / results["no shaping"].deliveredPerSecond;
  printTable(
    ["route", "delivered a second", "to no shaping"],
    CASES.map((name) => [name, amount(results[name].deliveredPerSecond), `${ratioOf(name).toFixed(2)}×`]),
  );
  return [
    atLeast("rate without shaping beside a route that shapes, to none", ratioOf(CASES[1]), 0.95),
    atLeast("rate with a small transform, to no shaping", ratioOf("transform"), 0.25),
  ];
}

/** Gives each hostile transform more events than it can get through while the quiet workspace is timed. */
async function startHostileRoutes(neighbour: Workspace, receiverUrl: string, events: number): Promise<void> {
  for (const code of HOSTILE_CODE) {
    const { ingestUrl } = await neighbour.addRoute(receiverUrl, {
      transform: { code: `export default () => { ${code} }` },
    });
    for (let n = 0; n < events; n++) await post(ingestUrl, n);
  }
}

/** A quiet workspace with a transform of its own, while another workspace's transforms all run into the limits. */
export function hostileTransforms({ seconds }: Plan): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const hookhold = await startHookhold(scope, { HOOKHOLD_EGRESS_ALLOW: "127.0.0.1,neighbour=127.0.0.1" });
    const timeDuring = await startQuietWorkspace(scope, hookhold);
    const { data } = await hookhold.api<{ data: { id: string }[] }>("GET", "/routes");
    for (const { id } of data) await hookhold.api("PATCH", `/routes/${id}`, SMALL_TRANSFORM);
    await timeDuring(() => sleep(1000));
    const atRest = await timeDuring(() => sleep(seconds * 1000));
    await hookhold.api("POST", "/workspaces", { name: "neighbour" });
    const { url } = await startReceiver(scope);
    const attacked = await timeDuring(async () => {
      await startHostileRoutes(hookhold.workspace("neighbour"), url, seconds * 3);
      await sleep(seconds * 3000);
    });

    const figures = (ms: number[]): string[] => [0.5, 0.99, 1].map((rank) => amount(percentile(ms, rank)));
    printTable(
      ["the quiet workspace, in milliseconds", "median", "p99", "worst"],
      [
        ["ACK, at rest", ...figures(atRest.ackMs)],
        ["ACK, beside hostile transforms", ...figures(attacked.ackMs)],
        ["transformed delivery, at rest", ...figures(atRest.deliveryMs)],
        ["transformed delivery, beside hostile transforms", ...figures(attacked.deliveryMs)],
      ],
    );
    const inMs = (value: number): string => `${amount(value)} ms`;
    return [
      under("its worst ACK beside hostile transforms", percentile(attacked.ackMs, 1), 100, inMs),
      under("its worst delivery beside hostile transforms", percentile(attacked.deliveryMs, 1), 250, inMs),
    ];
  });
}
