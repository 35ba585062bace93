import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Capacity, type Holding } from "./capacity.ts";

const newHolding = (answers = true) => ({ attempts: 0, bytes: 0, answers });
const ignore = () => {};

test("the lanes together never hold more than the whole", () => {
  const move = fc.record({ lane: fc.nat(30), bytes: fc.nat(400), release: fc.nat(3) });
  const property = fc.property(fc.array(move, { size: "large" }), (moves) => {
    const capacity = new Capacity(16, 1000);
    const holdings = Array.from({ length: 31 }, (_, lane) => newHolding(lane % 2 === 0));
    const taken: { lane: number; bytes: number }[] = [];
    for (const { lane, bytes, release } of moves) {
      const oldest = release === 0 && taken.shift();
      if (oldest) capacity.release(holdings[oldest.lane] as never, oldest.bytes);
      else if (capacity.tryTake(holdings[lane] as never, bytes, ignore)) taken.push({ lane, bytes });
      expect(taken.length <= 16 && taken.reduce((sum, one) => sum + one.bytes, 0) <= 1000).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test.each([1024, 1024 * 1024])(
  "receivers that hang one after another, on bodies of %i bytes, leave room for a healthy one",
  (bytes) => {
    const capacity = new Capacity(2048, 128 * 1024 * 1024);
    for (let lane = 0; lane < (bytes > 1024 ? 30 : 400); lane++) {
      const holding = newHolding();
      while (holding.attempts < 256 && capacity.tryTake(holding, bytes, ignore));
    }
    expect(capacity.tryTake(newHolding(), bytes, ignore)).toBe(true);
  },
);

function takeAll(capacity: Capacity, holding: Holding, maxConcurrency: number) {
  while (holding.attempts < maxConcurrency && capacity.tryTake(holding, 1024, ignore));
  return holding.attempts;
}

test("a receiver that has yet to answer gets the highest concurrency that can be set", () => {
  expect(takeAll(new Capacity(2048, 2 ** 27), newHolding(false), 256)).toBe(256);
});

test("a hundred receivers that never answer leave a healthy one its whole concurrency", () => {
  const capacity = new Capacity(2048, 2 ** 27);
  const held = Array.from({ length: 100 }, () => takeAll(capacity, newHolding(false), 64));

  expect(held).not.toContain(0);
  expect(held.reduce((sum, sockets) => sum + sockets)).toBeLessThan(700);
  expect(takeAll(capacity, newHolding(), 64)).toBe(64);
});

test("a lane is not woken for room that it may not take", async () => {
  const capacity = new Capacity(64, 2 ** 27);
  const [hanging, healthy] = [newHolding(false), newHolding()];
  takeAll(capacity, hanging, 64);
  const onRoom = vi.fn();
  capacity.tryTake(hanging, 1024, onRoom);

  capacity.tryTake(healthy, 1024, ignore);
  capacity.release(healthy, 1024);
  await nextTurn();
  expect(onRoom).not.toHaveBeenCalled();

  capacity.release(hanging, 1024);
  await nextTurn();
  expect(onRoom).toHaveBeenCalledOnce();
});

test("a lane that found no room is told when there is some", async () => {
  const capacity = new Capacity(1, 100);
  const holding = newHolding();
  capacity.tryTake(holding, 10, ignore);
  const told = new Promise<void>((resolve) => expect(capacity.tryTake(newHolding(), 10, resolve)).toBe(false));
  capacity.release(holding, 10);
  await told;
  expect(capacity.tryTake(newHolding(), 10, ignore)).toBe(true);
});

test("a lane that has no socket to spare is told when it has one", async () => {
  const capacity = new Capacity(64, 2 ** 27);
  const hanging = newHolding(false);
  const onRoom = vi.fn();
  expect(capacity.spareSockets(hanging, onRoom)).toBeGreaterThan(1);
  takeAll(capacity, hanging, 64);
  expect(capacity.spareSockets(hanging, onRoom)).toBe(0);

  while (hanging.attempts > 1) capacity.release(hanging, 1024);
  await nextTurn();

  expect(onRoom).toHaveBeenCalledOnce();
  expect(capacity.spareSockets(hanging, onRoom)).toBeGreaterThan(0);
});

test("a body larger than the whole can still leave, alone", () => {
  const capacity = new Capacity(16, 100);
  expect([500, 1].map((bytes) => capacity.tryTake(newHolding(), bytes, ignore))).toEqual([true, false]);
});
