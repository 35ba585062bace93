// Finds the parts of a filter that are valid but almost surely mistakes, such as `!push` or ">100", which would
// silently match nothing. Each message also says how to match the text literally, in case a sender really uses it.
import { isDeepStrictEqual } from "node:util";
import { hasText, matchesGlob, numericValue, TEXT_OPERATORS } from "./compare.ts";
import { type Condition, isSelective, type Operators, type RouteFilter } from "./stored-filter.ts";

export interface Mistake {
  /** The mistake's place in the filter, such as `["eventTypes", 0]`. */
  path: (string | number)[];
  message: string;
}

type Rule = [pattern: RegExp, message: string];

const SEVERAL_TYPES = "holds several event types. Give each as an item of its own, with commas between the items";

const EVENT_TYPE_RULES: Rule[] = [
  [/^\s|\s$/, "begins or ends with a space. Remove it"],
  [/^["'`‘“[]|["'`’”]$/, "has quotes or brackets as part of the text. Write the bare type, as in invoice.*"],
  [/^([!-]|not )/i, "cannot exclude a type in this way. List the bare type under excludeEventTypes"],
  [/\$\{/, "holds a variable that was not filled in. Write the type itself"],
  [/[,;|\n]/, SEVERAL_TYPES],
  [
    /^\^|[\\?{}]|[$%]$|\.[+#>]$|\[.+-.+\]|^\/.+\/$/,
    "is not a regular expression, and * is its only wildcard. Write it as in invoice.*",
  ],
  [/\.$/, "ends with a dot. Add * to take every type that begins so, as in invoice.*"],
];

const FIELD_PATH_RULES: Rule[] = [
  [
    /[,;|]|[+&](body|headers|query)\./,
    "holds several field paths, and takes one. In a list, give each as an item of its own",
  ],
  [
    /[<>=]|!$/,
    'holds a comparison. Give the path alone, and the operator as its value, as in {"gte":100} or {"not":"a"}',
  ],
  [/\$\{/, "holds a variable that was not filled in. Write the name itself"],
  [/^body.*\.\*+(\.|$)/, "has * as a name. For every element of a list, write [*], as in body.items[*].sku"],
  [/^body\.[^.]+.*\.\d(\.|$)/, "has a number as a name. For an element of a list, write it as in body.items[0].sku"],
];

const COMPARISONS: Record<string, string> = { ">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "≥": "gte", "≤": "lte" };

const VALUE_RULES: Rule[] = [
  [/^\s*(!=|<>)/, 'is compared as text. To exclude a value, write it as in {"not":"test"}'],
  [/^==?\s*[\w"']/, "is compared as text, with its =. Write the value alone"],
  [
    /^\s*\{\s*['"]?\$?(in|not|exists|prefix|suffix|contains|[gl]te?)\b/,
    'is compared as text. Write operators as JSON, as in {"gt":100}',
  ],
  [/^\[.*,.*\]$/s, 'is compared as text. For one of several values, write it as in {"in":["eur","gbp"]}'],
  [/^\$\{\w+\}$/, "holds a variable that was not filled in. Write the value itself"],
  [/^\*$/, 'is compared as text. For any value, write {"exists":true}'],
  [/^\*.*\*$/s, 'is compared as text, so * is no wildcard. For a part of it, write it as in {"contains":"urgent"}'],
  [/^\*/, 'is compared as text, so * is no wildcard. For an ending, write it as in {"suffix":"@example.com"}'],
  [/\*$/, 'is compared as text, so * is no wildcard. For a beginning, write it as in {"prefix":"refs/tags/"}'],
];

const firstOf = (rules: Rule[], text: string): string | undefined => rules.find(([pattern]) => pattern.test(text))?.[1];

export function eventTypeMistake(pattern: string): string | undefined {
  const message = firstOf(EVENT_TYPE_RULES, pattern) ?? (looksLikeSeveral(pattern) ? SEVERAL_TYPES : undefined);
  return message && `${message}. If the type really has that character, write * in its place`;
}

/** A space does not always separate two types: GitLab has `Push Hook`, and Segment has `Order Completed`. */
function looksLikeSeveral(pattern: string): boolean {
  const words = pattern.split(/\s+/);
  const isTypeLike = (word: string): boolean => /\w[._/:][\w*]/.test(word);
  return words.length > 1 && (words.every(isTypeLike) || (pattern === pattern.toLowerCase() && words.some(isTypeLike)));
}

export function fieldPathMistake(path: string): string | undefined {
  const message = firstOf(FIELD_PATH_RULES, path.replace(/\["[^"]*"\]/g, "[]"));
  if (!message || !path.startsWith("body")) return message;
  return `${message}. If the name is really so, write it as in body["name"]`;
}

/** Parts that are unchanged from `stored` are not checked, so that an old mistake does not block an unrelated edit. */
export function filterMistakes(filter: RouteFilter | null | undefined, stored?: RouteFilter | null): Mistake[] {
  return filter ? mistakesWithin([], filter, stored ?? undefined) : [];
}

/** `outer` lists the filters that `filter` is nested in. An event must pass their other parts too. */
function mistakesWithin(outer: RouteFilter[], filter: RouteFilter, stored: RouteFilter | undefined): Mistake[] {
  const mistakes: Mistake[] = [];
  for (const list of ["eventTypes", "excludeEventTypes"] as const) {
    for (const [at, pattern] of (filter[list] ?? []).entries()) {
      const message = stored?.[list]?.includes(pattern) ? undefined : eventTypeMistake(pattern);
      if (message) mistakes.push({ path: [list, at], message });
    }
  }
  const conflict = mistakes.length === 0 ? typesConflict(outer, filter) : undefined;
  if (conflict) mistakes.push(conflict);
  for (const [path, condition] of Object.entries(filter.match ?? {})) {
    const isUnchanged = isDeepStrictEqual(stored?.match?.[path], condition);
    const own = isUnchanged ? undefined : (fieldPathMistake(path) ?? conditionMistake(path, condition));
    const message = own ?? conditionConflict(outer, path, condition);
    if (message) mistakes.push({ path: ["match", path], message });
  }
  for (const [at, alternative] of (filter.any ?? []).entries()) {
    const inner = isSelective(alternative)
      ? mistakesWithin([...outer, filter], alternative, stored?.any?.[at])
      : [{ path: [], message: 'takes every event, so "any" would too. Give it a condition, or remove "any"' }];
    mistakes.push(...inner.map(({ path, message }) => ({ path: ["any", at, ...path], message })));
  }
  return mistakes;
}

/** Finds lists of event types that together leave no type to take. */
function typesConflict(outer: RouteFilter[], filter: RouteFilter): Mistake | undefined {
  const { eventTypes, excludeEventTypes } = filter;
  if (excludeEventTypes?.some((glob) => /^\*+$/.test(glob))) {
    return { path: ["excludeEventTypes"], message: "excludes every type. List the types that you do not want" };
  }
  const chain = [...outer, filter];
  const excluded = chain.flatMap((one) => one.excludeEventTypes ?? []);
  // A pattern read as text has its * matched only by another *, so a match means that the glob covers the pattern.
  const isExcluded = (pattern: string): boolean => excluded.some((glob) => matchesGlob(pattern, glob));
  if ((eventTypes || excludeEventTypes) && chain.some((one) => one.eventTypes?.every(isExcluded))) {
    const path = [excludeEventTypes ? "excludeEventTypes" : "eventTypes"];
    return {
      path,
      message: "leaves no type to take: excludeEventTypes excludes all of eventTypes. Change one of the two",
    };
  }
  const starts = eventTypes?.map(literalStart);
  const mayOverlap = (start: string): boolean =>
    !starts || starts.some((own) => own.startsWith(start) || start.startsWith(own));
  if (outer.every((one) => one.eventTypes?.map(literalStart).some(mayOverlap) ?? true)) return undefined;
  return { path: ["eventTypes"], message: 'has no type that the eventTypes outside "any" take. Change one of the two' };
}

function literalStart(glob: string): string {
  return glob.split("*", 1)[0] as string;
}

/** Finds a condition outside `any` that rules this one out. A path with `[*]` can have both values at once. */
function conditionConflict(outer: RouteFilter[], path: string, condition: Condition): string | undefined {
  const conflicts = (other: Condition | undefined): boolean => {
    if (other === undefined) return false;
    const presences = [presenceOf(other), presenceOf(condition)];
    if (presences.includes(true) && presences.includes(false)) return true;
    const arePlain = typeof other !== "object" && typeof other === typeof condition;
    return arePlain && other !== condition && !path.includes("[*]");
  };
  if (!outer.some(({ match }) => conflicts(match?.[path]))) return undefined;
  return 'cannot hold together with the condition on that path outside "any". Remove one of the two';
}

/** Whether the condition needs its field to be present, or to be missing. Undefined if either can pass. */
function presenceOf(condition: Condition): boolean | undefined {
  if (condition === null || typeof condition !== "object") return true;
  const { exists, not: _, ...tests } = condition;
  return exists ?? (Object.keys(tests).length > 0 || undefined);
}

function conditionMistake(path: string, condition: Condition): string | undefined {
  if (condition === null) {
    return path.startsWith("body") ? undefined : 'is never null. For a missing one, write {"exists":false}';
  }
  return typeof condition === "object" ? operatorsMistake(condition) : valueMistake(condition, "in");
}

/** Checks a single value. Values in a list are never checked, so a list is the way to match such text literally. */
function valueMistake(value: unknown, listOperator: "in" | "not"): string | undefined {
  if (typeof value !== "string") return undefined;
  const [, sign, number] = /^\s*([<>]=?|[≤≥])\s*(-?\d+(?:\.\d+)?)[\d.,\s]*$/.exec(value) ?? [];
  const message = sign
    ? `is compared as text. To compare numbers, write {"${COMPARISONS[sign]}":${value.includes(",") ? 1000 : number}}`
    : firstOf(VALUE_RULES, value);
  return message && `${message}. If you mean that very text, put it in a list: {"${listOperator}":["…"]}`;
}

function operatorsMistake({ exists, not, ...tests }: Operators): string | undefined {
  if (exists === false && Object.keys(tests).length > 0) {
    return `cannot be missing and also pass "${Object.keys(tests)[0]}". Remove one of the two`;
  }
  if (tests.prefix?.endsWith("*")) return 'has a "prefix" that ends in *, which is no wildcard there. Remove the *';
  if (tests.suffix?.startsWith("*"))
    return 'has a "suffix" that starts with *, which is no wildcard there. Remove the *';
  if (/^\*.+\*$/s.test(tests.contains ?? "")) {
    return 'has a "contains" between two *, which are no wildcards there. Remove them, or one if the text has them';
  }
  for (const operator of TEXT_OPERATORS) {
    const operand = tests[operator];
    if (operand && tests.in?.every((value) => typeof value === "string" && !hasText(value, operator, operand))) {
      return `has no value under "in" that passes "${operator}". Remove one of the two`;
    }
  }
  if (not !== undefined && tests.in?.every((value) => [not].flat().includes(value))) {
    return 'has only values under "in" that "not" excludes. Remove one of the two';
  }
  for (const lower of ["gt", "gte"] as const) {
    for (const upper of ["lt", "lte"] as const) {
      const [from, to] = [numericValue(tests[lower] ?? null), numericValue(tests[upper] ?? null)];
      if (from === undefined || to === undefined) continue;
      if (lower === "gte" && upper === "lte" ? from <= to : from < to) continue;
      return `must pass both "${lower}" and "${upper}", and no number does. Give "${lower}" the lower limit`;
    }
  }
  return valueMistake(not, "not");
}
