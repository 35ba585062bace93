import fc from "fast-check";
import { expect, test } from "vitest";
import { RequestView } from "../requests/request.ts";
import {
  eventMiss,
  filterMiss,
  filterWeight,
  needsRequest,
  requiresAuthentication,
  routeFilterSchema,
} from "./filter.ts";
import { filterMistakes } from "./filter-mistakes.ts";
import { isSelective, type RouteFilter } from "./stored-filter.ts";

const view = (body: unknown, headers: string[] = []) =>
  new RequestView({ method: "POST", path: "", query: "", headers, body: Buffer.from(JSON.stringify(body)) });
const typed = (eventType: string | null) => ({ eventType, verificationState: "verified" }) as const;
const nested = (levels: number): RouteFilter => (levels === 0 ? { eventTypes: ["a"] } : { any: [nested(levels - 1)] });
const many = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));

test.each([
  ["ann@example.com", { suffix: "@example.com" }, undefined],
  ["ann@example.com.test", { suffix: "@example.com" }, 'body.v does not end with "@example.com"'],
  ["an urgent note", { contains: "urgent" }, undefined],
  ["an URGENT note", { contains: "urgent" }, 'body.v does not contain "urgent"'],
  [["bug", "ui"], { contains: "bug" }, undefined],
  [["debug"], { contains: "bug" }, 'body.v does not contain "bug"'],
  [4242, { suffix: "42" }, undefined],
  [{ bug: "bug" }, { contains: "bug" }, 'body.v does not contain "bug"'],
  [null, { contains: "null" }, 'body.v does not contain "null"'],
])("%j under %j", (v, condition, reason) => {
  expect(filterMiss({ match: { "body.v": condition } }, typed("a"), view({ v }))).toBe(reason);
});

test("an excluded name covers its actions only where the sender gives it as a name", () => {
  const filter = { excludeEventTypes: ["issues"] };
  expect(filterMiss(filter, typed("issues.opened"), view({}, ["X-GitHub-Event", "issues"]))).toBe(
    `the event's type matches "issues", which is excluded`,
  );
  expect(filterMiss(filter, typed("issues.opened"), view({}))).toBeUndefined();
  expect(filterMiss(filter, typed(null), view({}))).toBeUndefined();
});

test("a miss of any gives each reason, and stays short", () => {
  expect(filterMiss({ any: [{ eventTypes: ["b"] }, { match: { "body.v": 1 } }] }, typed("a"), view({ v: 2 }))).toBe(
    `no filter under "any" holds: (1) the event's type does not match "b"; (2) body.v is not 1`,
  );
  const long = { any: many(50, () => ({ eventTypes: many(5, () => "b".repeat(200)) })) };
  expect(filterMiss(long, typed("a"), view({}))).toMatch(/^.{1,900}; and 45 more$/);
});

test("what holds for every alternative holds for the filter, and each adds to its weight", () => {
  const [strict, scan] = [{ requireAuthenticated: true }, { match: { "body.a": { contains: "x" } } }];
  expect([{ any: [strict, strict] }, { any: [strict, scan] }].map(requiresAuthentication)).toEqual([true, false]);
  expect([{ any: [strict, scan] }, { any: [strict, {}] }].map(isSelective)).toEqual([true, false]);
  expect(filterWeight({ any: [scan, { any: [scan] }] })).toBeGreaterThan(2);
});

test.each<[unknown, string, string]>([
  [{ any: [] }, "any", "at least one filter"],
  [{ any: [{}] }, "any/0", "takes every event"],
  [nested(4), "any/0/any/0/any/0", "at most 3 levels"],
  [nested(2000), "any/0/any/0/any/0", "at most 3 levels"],
  [{ any: many(17, () => nested(2)) }, "any", "at most 50 filters"],
  [{ any: many(26, () => ({ match: { "body.a": 1, "body.b": 1 } })) }, "any", "at most 50 conditions"],
  [{ any: many(3, () => ({ eventTypes: many(150, String) })) }, "any", "at most 400 event types"],
  [{ any: [{ match: { "body.a": ">5" } }] }, "any/0/match/body.a", '{"gt":5}'],
  [{ excludeEventTypes: ["a,b"] }, "excludeEventTypes/0", "several event types"],
  [{ excludeEventTypes: ["*"] }, "excludeEventTypes", "every type"],
  [{ eventTypes: ["a.b*"], excludeEventTypes: ["a.*"] }, "excludeEventTypes", "no type to take"],
  [{ excludeEventTypes: ["a.*"], any: [{ eventTypes: ["a.b"] }] }, "any/0/eventTypes", "no type to take"],
  [{ eventTypes: ["a.*"], any: [{ eventTypes: ["b.*"] }] }, "any/0/eventTypes", 'outside "any"'],
  [{ match: { "body.a": 1 }, any: [{ match: { "body.a": 2 } }] }, "any/0/match/body.a", "cannot hold together"],
  [{ match: { "body.a": { suffix: "*.png" } } }, "match/body.a", "Remove the *"],
  [{ match: { "body.a": "*.png" } }, "match/body.a", '{"suffix":'],
  [{ match: { "body.a": { in: ["a"], contains: "b" } } }, "match/body.a", 'passes "contains"'],
  [{ match: { "body.a": { contains: "x".repeat(201) } } }, "match/body.a/contains", "200"],
])("a filter is refused with its cause (%#)", (filter, path, cause) => {
  expect(
    routeFilterSchema.safeParse(filter).error?.issues.map((issue) => [issue.path.join("/"), issue.message]),
  ).toEqual([[path, expect.stringContaining(cause)]]);
});

const TYPES = ["a", "a.x", "a.y", "b.x", null];
const TEXTS = ["p", "pq", "qp", undefined];
const SAMPLES = TYPES.flatMap((type) =>
  TEXTS.flatMap((v) =>
    [false, true].map((named) => {
      const name = named ? type?.split(".")[0] : undefined;
      return { type, v, name, request: view({ v }, name ? ["X-GitHub-Event", name] : []) };
    }),
  ),
);
const globs = fc.array(fc.constantFrom("a", "a.*", "a.x", "*.x", "b*"), { minLength: 1, maxLength: 2 });
const text = fc.constantFrom("p", "q", "pq");
const condition = fc.oneof(
  text,
  fc.record({ contains: text }),
  fc.record({ suffix: text }),
  fc.record({ exists: fc.boolean() }),
);
const filters = (levels: number): fc.Arbitrary<RouteFilter> =>
  fc.record(
    {
      eventTypes: globs,
      excludeEventTypes: globs,
      match: fc.record({ "body.v": condition }),
      ...(levels > 0 && { any: fc.array(filters(levels - 1), { minLength: 1, maxLength: 3 }) }),
    },
    { requiredKeys: [] },
  ) as fc.Arbitrary<RouteFilter>;

/** The rules of docs/filters.md, written with regular expressions. */
function holds(filter: RouteFilter, sample: (typeof SAMPLES)[number]): boolean {
  const { type, name, v } = sample;
  const is = (glob: string) =>
    [type, name].some((one) => one && new RegExp(`^${glob.replace(".", "\\.").replace("*", ".*")}$`).test(one));
  const wanted = filter.match?.["body.v"] as
    | string
    | { contains?: string; suffix?: string; exists?: boolean }
    | undefined;
  const matches =
    typeof wanted !== "object"
      ? wanted === undefined || wanted === v
      : wanted.exists !== undefined
        ? wanted.exists === (v !== undefined)
        : v !== undefined && new RegExp(wanted.contains ?? `${wanted.suffix}$`).test(v);
  const hasType = (filter.eventTypes?.some(is) ?? true) && !filter.excludeEventTypes?.some(is);
  return matches && hasType && (filter.any?.some((one) => holds(one, sample)) ?? true);
}

test("nested filters follow the rules, and the check without a request never disagrees", () => {
  fc.assert(
    fc.property(filters(2), fc.constantFrom(...SAMPLES), (filter, sample) => {
      const event = typed(sample.type);
      const passes = holds(filter, sample);
      expect(filterMiss(filter, event, sample.request) === undefined).toBe(passes);
      if (eventMiss(filter, event) !== undefined) expect(passes).toBe(false);
      else if (!needsRequest(filter, event)) expect(passes).toBe(true);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a filter that is refused as a contradiction matches no event", () => {
  let refused = 0;
  fc.assert(
    fc.property(filters(0), filters(0).filter(isSelective), (outer, inner) => {
      const filter = { ...outer, any: [inner] };
      if (filterMistakes(filter).length === 0) return;
      refused++;
      expect(SAMPLES.filter((sample) => holds(filter, sample))).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(refused).toBeGreaterThan(50);
});
