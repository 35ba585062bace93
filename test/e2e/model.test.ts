import fc from "fast-check";
import { expect, inject, test } from "vitest";
import type { ModelOrdering } from "../support/delivery-model.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { ORDERINGS, type Step, startWorld } from "../support/model-world.ts";
import { times } from "../support/scene.ts";
import { startTimingWorld, type TimingStep } from "../support/timing-world.ts";

// A failure prints its seed. MODEL_SEED and MODEL_RUNS replay it, or search further.
const seed = Number(process.env.MODEL_SEED ?? 20260115);
// `npm test` runs the first few cases, and `npm run test:full` runs all of them on both databases.
const numRuns = Number(process.env.MODEL_RUNS ?? (inject("isQuickRun") ? 6 : 30));

/** How often each action is drawn. A restart takes as long as dozens of the others. */
const WEIGHTS = {
  capture: 56,
  wait: 16,
  pause: 8,
  disable: 10,
  reorder: 5,
  replay: 6,
  cancel: 4,
  erase: 4,
  "replay job": 8,
  "cancel job": 8,
  "backfill job": 8,
  "release job": 6,
  "erase job": 3,
  restart: 1,
};

const steps: fc.Arbitrary<Step[]> = fc.array(
  fc.record({
    action: fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([action, weight]) => times(weight, () => action))),
    sender: fc.constantFrom("genuine", "genuine", "genuine", "stranger", "forger", "retry", "retry"),
    key: fc.constantFrom("a", "b"),
    failures: fc.constantFrom(0, 0, 0, 1, 2, 3, 4),
    destination: fc.nat(2),
    pick: fc.nat(),
    ordering: fc.constantFrom(...(Object.keys(ORDERINGS) as ModelOrdering[])),
    filtered: fc.constantFrom(false, false, true),
    counted: fc.boolean(),
  }),
  { minLength: 25, maxLength: 35 },
);

test("whatever happens, nothing accepted goes missing, FIFO is never passed, nothing failed leaves, nothing unattempted is signed and a job takes exactly its rows", {
  timeout: numRuns * 30_000,
}, async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway(
    { egressAllow: times(numRuns, (n) => `case-${n}=127.0.0.1`).join() },
    { clock },
  );
  const jobsThatActed = new Set<string>();
  let cases = 0;
  const property = fc.asyncProperty(steps, async (script) => {
    const world = await startWorld(gateway, clock, `case-${cases++}`);
    for (const step of script) {
      await world.take(step);
      await world.agree();
    }
    await world.drain(script[0] as Step);
    for (const [action, affected] of Object.entries(world.affectedBy)) if (affected > 0) jobsThatActed.add(action);
  });
  // Shrinking would run hundreds of whole scenarios.
  await fc.assert(property, { seed, numRuns, endOnFailure: true, unbiased: true });
  const drawn = Object.keys(WEIGHTS).filter((action) => action.endsWith(" job"));
  if (numRuns >= 30) expect([...jobsThatActed].map((action) => `${action} job`).sort()).toEqual(drawn.sort());
});

const TIMING_WEIGHTS = { capture: 22, wait: 12, answer: 2, pause: 2, "replay job": 1, kill: 1 };

const timingSteps: fc.Arbitrary<TimingStep[]> = fc.array(
  fc.record({
    action: fc.constantFrom(
      ...Object.entries(TIMING_WEIGHTS).flatMap(([action, weight]) =>
        times(weight, () => action as TimingStep["action"]),
      ),
    ),
    sender: fc.constantFrom("first", "first", "first", "first", "second", "stranger"),
    key: fc.constantFrom("a", "a", "b"),
    line: fc.nat(1),
    versionStep: fc.constantFrom(1, 1, 1, 0, 0, -1),
    failures: fc.constantFrom(0, 0, 0, 1, 2, 3),
    slow: fc.constantFrom(false, false, false, true),
    seconds: fc.constantFrom(1, 4, 8, 11, 11, 20),
    destination: fc.nat(3),
  }),
  { minLength: 35, maxLength: 45 },
);

test("under timing rules, FIFO and kills, the last event of each key arrives, and never an older one after a newer", {
  timeout: numRuns * 30_000,
}, async () => {
  // An attempt's time is read from its `webhook-timestamp`, so the clock keeps to whole seconds.
  const clock = new FakeClock(Math.floor(Date.now() / 1000) * 1000);
  const gateway = await startTestGateway(
    { egressAllow: times(numRuns, (n) => `case-${n}=127.0.0.1`).join() },
    { clock },
  );
  const skipReasons = new Set<string>();
  let cases = 0;
  const property = fc.asyncProperty(timingSteps, async (script) => {
    const world = await startTimingWorld(gateway, clock, `case-${cases}`, cases++);
    for (const step of script) await world.take(step);
    for (const reason of await world.drain()) skipReasons.add(reason);
  });
  await fc.assert(property, { seed, numRuns: Math.ceil(numRuns / 3), endOnFailure: true, unbiased: true });
  if (numRuns >= 30) expect([...skipReasons].sort()).toEqual(["expired", "stale", "superseded"]);
});
