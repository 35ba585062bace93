import fc from "fast-check";
import { expect, test } from "vitest";
import { buildFilter, mayHoldAll } from "./bloom-filter.ts";
import { TermSet } from "./terms.ts";

const hashesOf = (text: string) => new TermSet().addText(text).hashes;

test("a filter holds every run of whole words in its text, in any letter case", () => {
  const word = fc.stringMatching(/^[a-zA-Z0-9éÄж]{1,9}$/);
  const parts = fc.array(fc.tuple(word, fc.constantFrom(...' .@_-,"/“')), { minLength: 1, maxLength: 60 });
  const property = fc.property(parts, fc.nat(), fc.nat(), (given, a, b) => {
    const filter = buildFilter(new TermSet().addText(given.flat().join("")), 16);
    const run = given.slice(a % given.length).slice(0, 1 + (b % 4));
    expect(mayHoldAll(filter, hashesOf(run.flat().join("").toUpperCase()))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a full filter claims about one absent term in a hundred", () => {
  const words = (prefix: string) => Array.from({ length: 5000 }, (_, n) => `${prefix}${n}`);
  const filter = buildFilter(new TermSet().addText(words("kept").join(" ")), 16);
  expect(words("absent").filter((word) => mayHoldAll(filter, hashesOf(word))).length).toBeLessThan(100);
});

test("an address is rare even where each of its words is common", () => {
  const filter = buildFilter(new TermSet().addText("ann.kim@shop.test bob.lee@shop.test"), 4096);
  expect(mayHoldAll(filter, hashesOf("ann.kim@shop.test"))).toBe(true);
  expect(mayHoldAll(filter, hashesOf("ann.lee@shop.test"))).toBe(false);
});

// Stored filters are useless if these change.
test("terms are hashed with 32-bit FNV-1a", () => {
  expect(hashesOf("Foobar").map((hash) => hash >>> 0)).toEqual([0xbf9cf968]);
});
