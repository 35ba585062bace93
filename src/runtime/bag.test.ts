import fc from "fast-check";
import { expect, test } from "vitest";
import { Bag } from "./bag.ts";

test("a bag holds what was added and not removed, each under its own slot", () => {
  const property = fc.property(fc.array(fc.option(fc.nat(10), { freq: 2 }), { size: "large" }), (moves) => {
    const bag = new Bag<{ n: number }>();
    const expected = new Map<number, { n: number }>();
    for (const [n, slot] of moves.entries()) {
      if (slot === null) {
        const item = { n };
        const given = bag.add(item);
        expect(expected.has(given)).toBe(false);
        expected.set(given, item);
      } else {
        expect(bag.remove(slot)).toBe(expected.get(slot));
        expected.delete(slot);
      }
    }
    expect(new Set(bag.items())).toEqual(new Set(expected.values()));
    expect(new Set(bag.removeAll())).toEqual(new Set(expected.values()));
    expect(bag.items()).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
