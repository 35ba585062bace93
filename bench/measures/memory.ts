import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { startHookhold } from "../hookhold.ts";
import { measureRates } from "../load.ts";
import { startReceiver } from "../receiver.ts";
import { amount, megabytes, type Target, under } from "../report.ts";
import { Scope } from "../scope.ts";
import { bodyOf, headersOf, KIB } from "../workload.ts";

const SENDERS = 100;
const MAX_TRIES = 100;
/** A whole round of the slowest periodic work, which is retention. */
const IDLE_SECONDS = 60;

/** A sender that gets a 503 tries again, so all the bodies are stored and delivered in the end. */
export function hugeBodies(): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const receiver = await startReceiver(scope);
    const hookhold = await startHookhold(scope);
    const { origin, pathname: path } = new URL((await hookhold.addRoute(receiver.url)).ingestUrl);
    const pool = new Pool(origin);
    scope.onClose(() => pool.destroy());
    const body = Buffer.from(bodyOf(25 * KIB * KIB));
    const signed = headersOf(body);

    async function sendUntilStored(): Promise<void> {
      const headers = { ...signed, "x-github-delivery": randomUUID() };
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        const response = await pool.request({ method: "POST", path, headers, body });
        await response.body.dump();
        if (response.statusCode === 200) return;
        if (response.statusCode !== 503) throw new Error(`Hookhold answered ${response.statusCode}.`);
        await sleep(Number(response.headers["retry-after"]) * 1000 * (0.5 + Math.random()));
      }
      throw new Error(`A body was refused ${MAX_TRIES} times.`);
    }
    await Promise.all(Array.from({ length: SENDERS }, sendUntilStored));
    await receiver.reach(SENDERS);
    return [under("peak memory with 100 senders of 25 MiB at once", hookhold.peakMemoryBytes(), 1e9, megabytes)];
  });
}

/** After a burst of work, with its sources and destinations in place. */
export function idle(): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const receiver = await startReceiver(scope);
    const hookhold = await startHookhold(scope);
    await measureRates(scope, receiver, { urls: [(await hookhold.addRoute(receiver.url)).ingestUrl], seconds: 1 });
    await sleep(2000);
    const before = hookhold.cpuSeconds();
    await sleep(IDLE_SECONDS * 1000);
    const percent = ((hookhold.cpuSeconds() - before) / IDLE_SECONDS) * 100;
    return [under("share of a core when idle", percent, 1, (value) => `${amount(value)}%`)];
  });
}
