import type { Json } from "../formats/json.ts";
import type { RequestView } from "../requests/request.ts";
import { passedVerification, type VerificationState } from "../requests/verdict.ts";
import { equals, hasText, matchesGlob, numericValue, type Scalar } from "./compare.ts";
import { fieldPathProblem, readField } from "./field-path.ts";
import { eventTypeMistake, fieldPathMistake, filterMistakes } from "./filter-mistakes.ts";
import {
  type Condition,
  checkedBy,
  pathText,
  type RouteFilter,
  storedFilterSchema,
  typeText,
} from "./stored-filter.ts";

const MAX_QUOTED_VALUES = 5;
const MAX_QUOTED_LENGTH = 80;
const MAX_ALTERNATIVE_REASON_LENGTH = 160;
const EVENT_NAME_HEADERS = ["x-github-event", "x-gitea-event", "shopify-topic"];

export const eventTypeSchema = typeText.superRefine(checkedBy(eventTypeMistake));

export const fieldPathSchema = pathText
  .superRefine(checkedBy((path) => fieldPathProblem(path) ?? fieldPathMistake(path)))
  .describe('A field path, such as body.data.id, body.items[*].sku, body["a.b"], headers.x-id or query.id');

/** The schema for a new filter, which also refuses the likely mistakes that `filterMistakes` finds. */
export const routeFilterSchema = storedFilterSchema.superRefine(
  (filter, context) => {
    for (const mistake of filterMistakes(filter)) context.addIssue({ code: "custom", ...mistake });
  },
  { when: ({ issues }) => issues.length === 0 },
);

export interface FilteredEvent {
  eventType: string | null;
  verificationState: VerificationState;
}

/** Why an event fails a filter, or undefined if it passes. The reason is stored, so it never quotes the payload. */
export function filterMiss(filter: RouteFilter | null, event: FilteredEvent, request: RequestView): string | undefined {
  if (!filter) return undefined;
  const miss = labelMiss(filter, event, request) ?? matchMiss(filter, request);
  return miss ?? (filter.any && anyMiss(filter.any, (alternative) => filterMiss(alternative, event, request)));
}

/** Whether `requireAuthenticated` is set on the filter, or on each of its alternatives. */
export function requiresAuthentication(filter: RouteFilter | null): boolean {
  return filter?.requireAuthenticated === true || (filter?.any?.every(requiresAuthentication) ?? false);
}

/**
 * Roughly what a filter costs, as a multiple of the cost of decoding the body. A path with `[*]` compares each of its
 * operands with every element, and a sender chooses how many elements there are. `contains` scans a whole value.
 */
export function filterWeight(filter: RouteFilter | null): number {
  let weight = 0;
  for (const [path, condition] of Object.entries(filter?.match ?? {})) {
    const operators = condition !== null && typeof condition === "object" ? condition : undefined;
    const operands = operators ? Object.values(operators).flat().length : 1;
    weight += path.includes("[*]") ? 1 + operands / 4 : operands / 256;
    if (operators?.contains !== undefined) weight += 1;
  }
  for (const alternative of filter?.any ?? []) weight += filterWeight(alternative);
  return weight;
}

/** False if `eventMiss` can decide without the request, so that the request need not be loaded. */
export function needsRequest(filter: RouteFilter, { eventType }: FilteredEvent): boolean {
  if (filter.match || filter.any) return true;
  const name = eventType === null ? undefined : bareNameOf(eventType, undefined);
  if (name !== undefined && filter.excludeEventTypes?.some((glob) => matchesGlob(name, glob))) return true;
  return filter.eventTypes !== undefined && !filter.eventTypes.some((glob) => matchesGlob(eventType ?? "", glob));
}

/** The part of `filterMiss` that needs no request. It may pass an event that the full check refuses. */
export function eventMiss(filter: RouteFilter | null, event: FilteredEvent): string | undefined {
  if (!filter) return undefined;
  const miss = labelMiss(filter, event, undefined);
  return miss ?? (filter.any && anyMiss(filter.any, (alternative) => eventMiss(alternative, event)));
}

/**
 * Checks the event's verdict and type. Without `request`, whether the type has a bare name (see `bareNameOf`) is
 * unknown, and the doubt goes in the event's favour.
 */
function labelMiss(filter: RouteFilter, event: FilteredEvent, request: RequestView | undefined): string | undefined {
  const { eventTypes, excludeEventTypes } = filter;
  if (filter.requireAuthenticated && !passedVerification(event.verificationState)) {
    return "requireAuthenticated is set, and the event is neither verified nor authenticated";
  }
  if (!eventTypes && !excludeEventTypes) return undefined;
  const { eventType } = event;
  if (eventType === null) return eventTypes && `the event has no type, and the filter takes ${quoted(eventTypes)}`;
  const name = bareNameOf(eventType, request);
  const takes = (glob: string): boolean =>
    matchesGlob(eventType, glob) || (name !== undefined && matchesGlob(name, glob));
  if (eventTypes && !eventTypes.some(takes)) return `the event's type does not match ${quoted(eventTypes)}`;
  const excluded = excludeEventTypes?.find(request ? takes : (glob) => matchesGlob(eventType, glob));
  return excluded && `the event's type matches ${quoted([excluded])}, which is excluded`;
}

/** Undefined if an alternative holds. Otherwise the first few reasons, shortened because they are stored. */
function anyMiss(alternatives: RouteFilter[], missOf: (filter: RouteFilter) => string | undefined): string | undefined {
  const misses: string[] = [];
  for (const alternative of alternatives) {
    const miss = missOf(alternative);
    if (miss === undefined) return undefined;
    misses.push(miss);
  }
  const shown = misses
    .slice(0, MAX_QUOTED_VALUES)
    .map((miss, at) => `(${at + 1}) ${shortened(miss, MAX_ALTERNATIVE_REASON_LENGTH)}`);
  const more = misses.length - shown.length;
  return `no filter under "any" holds: ${shown.join("; ")}${more > 0 ? `; and ${more} more` : ""}`;
}

/**
 * The event name without its action, such as `issues` for GitHub's `issues.opened`. It exists only if the sender gives
 * the name in a header. Stripe's `invoice.paid` has none, because `invoice` is not an event.
 */
function bareNameOf(eventType: string, request: RequestView | undefined): string | undefined {
  const [name] = eventType.split(".", 1);
  return !request || EVENT_NAME_HEADERS.some((header) => request.header(header) === name) ? name : undefined;
}

function matchMiss(filter: RouteFilter, request: RequestView): string | undefined {
  for (const [path, condition] of Object.entries(filter.match ?? {})) {
    const miss = conditionMiss(request, path, condition);
    if (miss) return `${path} ${miss}`;
  }
  return undefined;
}

function conditionMiss(request: RequestView, path: string, condition: Condition): string | undefined {
  const { values, untyped } = readField(request, path);
  // A repeated form field or XML element reads as a list. As with a query parameter, any of its values may match.
  let candidates = untyped ? (values as Json[][]).flat() : values;
  const isOneOf = (value: Json, wanted: Scalar[]): boolean => wanted.some((one) => equals(value, one, untyped));
  const fieldless = path.startsWith("body") && request.decoded.fields === undefined;
  const missing = fieldless ? "is missing: the body has no fields" : "is missing";

  if (condition === null || typeof condition !== "object") {
    if (candidates.length === 0) return missing;
    if (candidates.some((value) => equals(value, condition, untyped))) return undefined;
    return `is not ${quoted([condition])}${typeHint(candidates, condition, untyped)}`;
  }

  const { exists, not, ...tests } = condition;
  if (exists === false && candidates.length > 0) return 'is present, and "exists" is false';
  // "not" is the exact opposite of "in": it passes a missing field, and fails if any element is listed.
  if (not !== undefined) {
    const excluded = [not].flat();
    // The values are not quoted, because that would store what the payload holds.
    if (candidates.some((value) => isOneOf(value, excluded))) return 'has a value that "not" excludes';
  }
  if (exists && candidates.length === 0) return missing;

  // A single element must pass all the remaining operators, so that gt together with lt means a range.
  for (const [operator, operand] of Object.entries(tests)) {
    if (operand === undefined) continue;
    if (candidates.length === 0) return missing;
    candidates = candidates.filter((value) =>
      Array.isArray(operand) ? isOneOf(value, operand) : passes(value, operator, operand),
    );
    if (candidates.length === 0) return `${MISSES[operator]} ${quoted([operand].flat())}`;
  }
  return undefined;
}

const MISSES: Record<string, string> = {
  in: "is not",
  prefix: "does not start with",
  suffix: "does not end with",
  contains: "does not contain",
  gt: "is not a number over",
  gte: "is not a number of at least",
  lt: "is not a number under",
  lte: "is not a number of at most",
};

/** Quotes a filter's values for a reason. They are shortened, because the reason is stored with each filtered event. */
function quoted(values: Scalar[]): string {
  const shown = values
    .slice(0, MAX_QUOTED_VALUES)
    .map((value) => JSON.stringify(typeof value === "string" ? shortened(value, MAX_QUOTED_LENGTH) : value));
  const more = values.length - shown.length;
  return [...shown, ...(more > 0 ? [`${more} more`] : [])].join(" or ");
}

function shortened(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength).toWellFormed()}…` : text;
}

/** Points out a type mismatch, such as `"true"` against `true`, which is easy to overlook in a reason. */
function typeHint([value]: Json[], wanted: Scalar, untyped: boolean): string {
  if (untyped || wanted === null || typeof value === "object" || typeof value === typeof wanted) return "";
  // An integer too big for a double is held as text on either side.
  if ([value, wanted].some((one) => typeof one === "string" && /^-?\d{16}/.test(one))) return "";
  return `: the field is a ${typeof value}, and the filter has a ${typeof wanted}`;
}

function passes(value: Json, operator: string, operand: string | number): boolean {
  if (operator === "prefix" || operator === "suffix" || operator === "contains")
    return hasText(value, operator, `${operand}`);
  const actual = numericValue(value);
  const limit = numericValue(operand);
  if (actual === undefined || limit === undefined) return false;
  if (operator === "gt") return actual > limit;
  if (operator === "gte") return actual >= limit;
  return operator === "lt" ? actual < limit : actual <= limit;
}
