import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { RetentionPace } from "./pace.ts";

/** How many times the pace has looked at the count during one transaction's pause. It looks once if it does not pause. */
async function looksWhileCapturing(capturedPerLook: number) {
  let [looks, nowMs] = [0, 0];
  const now = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  onTestFinished(() => now.mockRestore());
  const pace = new RetentionPace(async () => ++looks * capturedPerLook);
  const work = async () => {
    nowMs += 100;
  };
  await pace.run(0, work);
  const before = looks;
  let isDone = false;
  const running = pace.run(100, work).then(() => (isDone = true));
  for (await sleep(0); !isDone; await sleep(60)) nowMs += 100;
  await running;
  return looks - before;
}

test("retention pauses unless capture has earned it the deletions", async () => {
  expect(await looksWhileCapturing(80)).toBe(1);
  expect(await looksWhileCapturing(1)).toBeGreaterThan(1);
});

test("it does not pause while nothing comes in", async () => {
  expect(await looksWhileCapturing(0)).toBe(1);
});
