import fc from "fast-check";
import { expect, test } from "vitest";
import { isHigher, versionOf } from "./version.ts";

const order = (a, b) => Number(isHigher(versionOf(a), versionOf(b))) - Number(isHigher(versionOf(b), versionOf(a)));

test.each([
  [10, 9, 1],
  ["10", "9", 1],
  ["9007199254740993", 9007199254740992, 1],
  ["1700000000.000000002", "1700000000.000000001", 1],
  [1e21, "999999999999999999999", 1],
  [-1.5, -2, 1],
  ["-0.1", "-0.2", 1],
  ["007", 7, 0],
  ["1.50", 1.5, 0],
  ["2026-01-01T10:00:00-05:00", "2026-01-01T14:59:59Z", 1],
  ["2026-01-01T10:00:00-05:00", "2026-01-01t15:00:00.000z", 0],
  ["2026-01-01 15:00:00.0000002Z", "2026-01-01T15:00:00.0000001Z", 1],
  ["2016-12-31T23:59:60Z", "2016-12-31T23:59:59.9Z", 1],
  ["1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.25Z", 1],
  ["2026-01-01T00:00:00Z", 5, 0],
])("%j against %j is %i", (a, b, expected) => {
  expect([versionOf(a), versionOf(b)]).not.toContain(undefined);
  expect(order(a, b)).toBe(expected);
});

test.each([
  [null],
  [true],
  [""],
  ["v2"],
  ["1.2.3"],
  [Number.POSITIVE_INFINITY],
  ["1e99999"],
  ["9".repeat(101)],
  ["2026-01-01"],
  ["2026-01-01T10:00:00"],
  ["2026-13-01T10:00:00Z"],
  [[1]],
])("%j is no version", (value) => expect(versionOf(value)).toBeUndefined());

test("numbers and times keep their order, however they are written", () => {
  const sign = (a, b) => Number(a > b) - Number(a < b);
  const double = fc.double({ noNaN: true, noDefaultInfinity: true });
  const instant = fc.integer({ min: -2e12, max: 4e12 });
  const inZone = (ms: number, hours: number) =>
    new Date(ms + hours * 3_600_000).toISOString().replace("Z", `${hours < 0 ? "-" : "+"}0${Math.abs(hours)}:00`);
  const zone = fc.integer({ min: -9, max: 9 });
  const runs = { seed: 1, numRuns: 200 };
  fc.assert(
    fc.property(double, double, (a, b) => order(a, b) === sign(a, b)),
    runs,
  );
  fc.assert(
    fc.property(fc.bigInt(), fc.bigInt({ min: -2n, max: 2n }), (a, by) => order(`${a + by}`, `${a}`) === sign(by, 0n)),
    runs,
  );
  fc.assert(
    fc.property(
      instant,
      fc.integer({ min: -1e8, max: 1e8 }),
      zone,
      zone,
      (a, by, x, y) => order(inZone(a + by, x), inZone(a, y)) === sign(by, 0),
    ),
    runs,
  );
});
