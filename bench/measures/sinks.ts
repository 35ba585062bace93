// How fast each kind of destination takes a backlog, beside HTTP in the same process.
import { setTimeout as sleep } from "node:timers/promises";
import { type Hookhold, type Route, startHookhold } from "../hookhold.ts";
import { fillTo } from "../load.ts";
import { amount, medians, type Plan, printTable, type Target } from "../report.ts";
import { Scope } from "../scope.ts";
import { SINK_TARGETS, type SinkTarget } from "../sink-targets.ts";

/** With the default of 5 seconds, a backlog has at least 10,000 events. */
const EVENTS_PER_SECOND_OF_PLAN = 2000;
const GIVE_UP_AFTER_MS = 120_000;

type Figures = { deliveredPerSecond: number; cpuMicroseconds: number };

interface Entrant {
  route: Route;
  target: SinkTarget;
  /** How many events its source has had. */
  events: number;
}

export function sinks({ rounds, seconds }: Plan): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const hookhold = await startHookhold(scope);
    const entrants = new Map<string, Entrant>();
    for (const [name, start] of Object.entries(SINK_TARGETS)) {
      const target = await start(scope);
      const entrant = { route: await hookhold.addRoute(target.url, target.settings), target, events: 0 };
      entrants.set(name, entrant);
      // This loads the sink's library, and lets V8 compile it.
      await drain(scope, hookhold, entrant, 1);
    }
    const names = [...entrants.keys()];
    const results = await medians(rounds, names, (name) =>
      drain(scope, hookhold, entrants.get(name) as Entrant, seconds * EVENTS_PER_SECOND_OF_PLAN),
    );
    const overHttp = (results.http as Figures).deliveredPerSecond;
    printTable(
      ["destination", "delivered a second", "to HTTP", "Hookhold's CPU time for each"],
      Object.entries(results).map(([name, { deliveredPerSecond, cpuMicroseconds }]) => [
        `\`${name}\``,
        amount(deliveredPerSecond),
        `${(deliveredPerSecond / overHttp).toFixed(2)}×`,
        `${amount(cpuMicroseconds)} µs`,
      ]),
    );
    return [];
  });
}

/** Queues events while the destination is paused, and times from the resume until the last is recorded as delivered. */
async function drain(scope: Scope, hookhold: Hookhold, entrant: Entrant, atLeast: number): Promise<Figures> {
  const path = `/destinations/${entrant.route.destinationId}`;
  async function untilQueued(count: number): Promise<void> {
    for (const startedAt = performance.now(); ; await sleep(20)) {
      const { backlog } = await hookhold.api<{ backlog: Record<string, number> }>("GET", path);
      if (backlog.retrying || backlog.blocked || backlog.dead || performance.now() - startedAt > GIVE_UP_AFTER_MS)
        throw new Error(`Deliveries to ${entrant.target.url} are failing: ${JSON.stringify(backlog)}`);
      if (backlog.queued === count) return;
    }
  }

  await hookhold.api("PATCH", path, { paused: true });
  const before = entrant.events;
  entrant.events = await fillTo(scope, hookhold, entrant.route, before + atLeast);
  const count = entrant.events - before;
  await untilQueued(count);

  const [startedAt, cpuSeconds] = [performance.now(), hookhold.cpuSeconds()];
  await hookhold.api("PATCH", path, { paused: false });
  await untilQueued(0);
  const figures = {
    deliveredPerSecond: (count * 1000) / (performance.now() - startedAt),
    cpuMicroseconds: ((hookhold.cpuSeconds() - cpuSeconds) * 1e6) / count,
  };
  const arrived = await entrant.target.count();
  if (arrived !== entrant.events) throw new Error(`${entrant.target.url} has ${arrived} of ${entrant.events} events.`);
  return figures;
}
