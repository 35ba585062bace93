import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CounterTable } from "./counter-table.ts";
import { NamedSeries } from "./named-series.ts";
import { chooseNamed } from "./series-bound.ts";
import { TrafficMeter } from "./traffic-meter.ts";

const subjectOf = (n: number, workspaceId: string): any => {
  return { id: String(n).padStart(5, "0"), workspaceId, name: `n${n}`, archivedAt: null, verifier: {} };
};

test("the series reach the manual's bound and no more, and count every failure past it", () => {
  const subjects = Array.from({ length: 10_000 }, (_, n) => subjectOf(n, `w${n % 400}`));
  const catalog: any = {
    all: () => subjects,
    get: (_: string, id: string) => subjects[Number(id)],
    require: (_: string, name: string) => ({ name }),
  };
  const failing = { queued: 0, retrying: 1, dead: 0, blocked: 0, downSince: null, failingSince: 1 };
  const ids = subjects.map(({ id }) => id);
  const problems: any = { backlogs: ids.map((id) => ({ id, ...failing })), failingSourceIds: ids, alertedIds: [] };
  const lines = new NamedSeries(catalog, new TrafficMeter(catalog)).render(problems, 0).match(/^\w.*/gm) ?? [];
  expect(new Set(lines.map((line) => line.replace(/ \S+$/, ""))).size).toBe(lines.length);
  expect(readFileSync("docs/metrics.md", "utf8")).toContain(`at most **${lines.length.toLocaleString("en-US")}**`);
  for (const gauge of ["hookhold_source_failing", "hookhold_destination_failing"]) {
    const values = lines.filter((line) => line.startsWith(gauge)).map((line) => Number(line.split(" ")[1]));
    expect(values.reduce((sum, value) => sum + value)).toBe(10_000);
  }
});

test("a workspace whose destinations all fail takes neither kind of place from another", () => {
  const subjects = Array.from({ length: 2000 }, (_, n) => subjectOf(n, n < 1800 ? "large" : "small"));
  const troubles = new Map([...subjects.slice(0, 1800), subjects[1999]].map(({ id }) => [id, id === "01799" ? 0 : 1]));
  const named = chooseNamed(subjects, troubles);
  expect(named.filter(({ workspaceId }) => workspaceId === "small")).toHaveLength(150 + 1);
  expect(named).toEqual(expect.arrayContaining([subjects[1799], subjects[1999]]));
  expect(chooseNamed(subjects.toReversed(), troubles)).toEqual(named);
});

test("however rows come and go, no series falls, and the increases add up to what was counted", () => {
  const subjects = Array.from({ length: 6 }, (_, n) => subjectOf(n, `w${n % 2}`));
  const step = fc.record({ counted: fc.array(fc.constantFrom(...subjects)), named: fc.subarray(subjects) });
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const table = new CounterTable(1);
      let before = new Map<object, number>();
      for (const { counted, named } of steps) {
        for (const subject of counted) table.add(subject, 0, 1);
        table.regroup(subjects, named);
        const now = new Map(table.rows().map((row) => [row, row.counts[0] as number]));
        const increases = [...now].map(([row, count]) => count - (before.get(row) ?? 0));
        expect(Math.min(0, ...increases)).toBe(0);
        expect(increases.reduce((sum, increase) => sum + increase, 0)).toBe(counted.length);
        before = now;
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
