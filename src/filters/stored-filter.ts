// The shape of a filter: its conditions and their operators.
import { z } from "zod";
import { DECIMAL } from "./compare.ts";
import { fieldPathProblem } from "./field-path.ts";

const MAX_CONDITIONS = 50;
const MAX_LIST_LENGTH = 200;
const MAX_EVENT_TYPES = 2 * MAX_LIST_LENGTH;
const MAX_ALTERNATIVES = 50;
const MAX_ANY_LEVELS = 3;
/** V8 finds a substring in linear time only if it has at most 250 characters, and senders choose the text to search. */
const MAX_CONTAINS_LENGTH = 200;
const OPERATORS = "in, not, exists, prefix, suffix, contains, gt, gte, lt, lte";

export const checkedBy =
  (problemOf: (text: string) => string | undefined) =>
  (text: string, context: z.RefinementCtx): void => {
    const message = problemOf(text);
    if (message) context.addIssue({ code: "custom", message });
  };

export const pathText = z.string().max(256, { abort: true });
export const typeText = z.string().min(1).max(256, { abort: true });

const text = z.string().max(1024);
const scalar = z.union([text, z.number(), z.boolean(), z.null()], "expected a string, number, boolean or null");
const scalars = z.array(scalar).min(1).max(MAX_LIST_LENGTH);
const bound = z.union([z.number(), z.string().max(100).regex(DECIMAL, "expected a number")], "expected a number");

const operatorsSchema = z
  .strictObject({
    in: scalars.optional(),
    not: z.union([scalar, scalars], "expected a value or a list of values").optional(),
    exists: z.boolean().optional(),
    prefix: text.min(1).optional(),
    suffix: text.min(1).optional(),
    contains: z.string().min(1).max(MAX_CONTAINS_LENGTH).optional(),
    gt: bound.optional(),
    gte: bound.optional(),
    lt: bound.optional(),
    lte: bound.optional(),
  })
  .refine((operators) => Object.keys(operators).length > 0, {
    error: `expected at least one of ${OPERATORS}`,
    when: ({ issues }) => issues.length === 0,
  });
export type Operators = z.infer<typeof operatorsSchema>;

const conditionSchema = z.union([scalar, operatorsSchema], {
  // Zod reports only that no option of a union matched. If an object was given, say which operator is wrong.
  error: (issue) => {
    const cause = issue.code === "invalid_union" ? issue.errors[1]?.[0] : undefined;
    if (cause?.path.length) return `${cause.path.join(".")}: ${cause.message}`;
    if (cause?.code === "unrecognized_keys") return cause.message;
    return 'expected a string, number, boolean, null or an operator such as {"in":["a","b"]}';
  },
});

export type Condition = z.infer<typeof conditionSchema>;

const eventTypes = (ifEmpty: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(typeText).min(1, `expected at least one event type; ${ifEmpty}`).max(MAX_LIST_LENGTH).optional();

const parts = {
  eventTypes: eventTypes("leave eventTypes out to take them all").describe(
    "The event's type must match one of these. * stands for any characters, as in invoice.*",
  ),
  excludeEventTypes: eventTypes("leave excludeEventTypes out to exclude none").describe(
    "The event's type must match none of these. * stands for any characters.",
  ),
  requireAuthenticated: z.boolean().optional().describe("Take only verified and authenticated events."),
  match: z
    .record(pathText.superRefine(checkedBy(fieldPathProblem)), conditionSchema, {
      error: (issue) => (issue.code === "invalid_key" ? issue.issues[0]?.message : undefined),
    })
    .refine((match) => Object.keys(match).length <= MAX_CONDITIONS, `expected at most ${MAX_CONDITIONS} conditions`)
    .optional()
    .describe(`Field paths, each with a value or operators: ${OPERATORS}. All must hold.`),
};

export type RouteFilter = z.infer<z.ZodObject<typeof parts>> & { any?: RouteFilter[] };
type FilterSchema = z.ZodType<RouteFilter, RouteFilter>;

/** The schema is unrolled, not recursive, so validation never descends past the limit, however deep the input is. */
function alternativesWithin(levels: number): z.ZodOptional<z.ZodArray<FilterSchema>> {
  const alternative: FilterSchema =
    levels > 1
      ? z.strictObject({ ...parts, any: alternativesWithin(levels - 1) })
      : z.strictObject(parts, {
          error: (issue) =>
            issue.code === "unrecognized_keys" && issue.keys.includes("any")
              ? `"any" can be nested at most ${MAX_ANY_LEVELS} levels deep`
              : undefined,
        });
  return z
    .array(alternative)
    .min(1, "expected at least one filter; leave any out to take every event")
    .max(MAX_ALTERNATIVES)
    .optional()
    .describe("A list of filters, of which at least one must hold.");
}

/** False if the filter takes every event, whatever it holds. */
export function isSelective({ eventTypes, excludeEventTypes, requireAuthenticated, match, any }: RouteFilter): boolean {
  if (eventTypes || excludeEventTypes || requireAuthenticated || Object.keys(match ?? {}).length > 0) return true;
  return any?.every(isSelective) ?? false;
}

/** The filter, and every filter that is nested in it. */
function withAlternatives(filter: RouteFilter): RouteFilter[] {
  return [filter, ...(filter.any?.flatMap(withAlternatives) ?? [])];
}

/** The limits apply to the filter as a whole, so nesting does not multiply its cost. */
function sizeProblem(filter: RouteFilter): string | undefined {
  const all = withAlternatives(filter);
  const conditions = all.flatMap(({ match = {} }) => Object.keys(match));
  const types = all.flatMap(({ eventTypes = [], excludeEventTypes = [] }) => [...eventTypes, ...excludeEventTypes]);
  if (all.length - 1 > MAX_ALTERNATIVES) return `expected at most ${MAX_ALTERNATIVES} filters under "any" in all`;
  if (conditions.length > MAX_CONDITIONS) return `expected at most ${MAX_CONDITIONS} conditions in all`;
  return types.length > MAX_EVENT_TYPES ? `expected at most ${MAX_EVENT_TYPES} event types in all` : undefined;
}

/** Any filter that can be evaluated. Updates use this schema, and then check their changes with `filterMistakes`. */
export const storedFilterSchema = z.strictObject({ ...parts, any: alternativesWithin(MAX_ANY_LEVELS) }).superRefine(
  (filter, context) => {
    const message = sizeProblem(filter);
    if (message) context.addIssue({ code: "custom", path: ["any"], message });
  },
  { when: ({ issues }) => issues.length === 0 },
);
