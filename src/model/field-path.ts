import { isJsonObject, type Json } from "./json.ts";
import type { RequestView } from "./request.ts";

const EVERY = Symbol("[*]");
type Step = string | number | typeof EVERY;

interface FieldPath {
  root: "body" | "headers" | "query";
  steps: Step[];
}

const MAX_CACHED_PATHS = 10_000;
const STEP = /\.([^.[\]\s"]+)|\[(\d+|\*)\]|\["([^"]+)"\]/y;
const cache = new Map<string, FieldPath>();

/** Says what is wrong with a path such as `body.items[*].sku`, `body["a.b"]`, `headers.x-id` or `query.id`. */
export function fieldPathProblem(path: string): string | undefined {
  try {
    parse(path);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Every value at the path. `complete` is false if any branch of it is missing. */
export function readField(request: RequestView, path: string): { values: Json[]; complete: boolean } {
  const { root, steps } = parse(path);
  if (root !== "body") {
    const name = steps[0] as string;
    const values = root === "query" ? request.params.getAll(name) : [request.header(name)].filter(isPresent);
    return { values, complete: values.length > 0 };
  }
  let values: (Json | undefined)[] = [request.fields];
  for (const step of steps) {
    // Most paths never branch, and `flatMap` is slow.
    values = values.length === 1 ? descend(values[0], step) : values.flatMap((value) => descend(value, step));
  }
  const present = values.filter(isPresent);
  return { values: present, complete: present.length > 0 && present.length === values.length };
}

function isPresent<T>(value: T | undefined): value is T {
  return value !== undefined;
}

function descend(value: Json | undefined, step: Step): (Json | undefined)[] {
  if (typeof step === "string") return [isJsonObject(value) && Object.hasOwn(value, step) ? value[step] : undefined];
  if (!Array.isArray(value)) return [undefined];
  return step === EVERY ? value : [value[step]];
}

function parse(path: string): FieldPath {
  let parsed = cache.get(path);
  if (!parsed) {
    parsed = parseAfresh(path);
    if (cache.size >= MAX_CACHED_PATHS) cache.clear();
    cache.set(path, parsed);
  }
  return parsed;
}

function parseAfresh(path: string): FieldPath {
  // Paths are stored and shown as text, and PostgreSQL takes neither a NUL nor half a surrogate pair.
  if (/[\p{Cc}\p{Cs}]/u.test(path)) throw new Error("a field path cannot hold a control character");
  if (/^headers\..*[^\w!#$%&'*+.^`|~-]/.test(path)) {
    throw new Error('expected a header name after "headers.", as in headers.x-id');
  }
  const flat = /^(headers|query)\.(\S+)$/.exec(path);
  if (flat?.[1] === "headers") return { root: "headers", steps: [(flat[2] as string).toLowerCase()] };
  if (flat) return { root: "query", steps: [flat[2] as string] };
  if (!/^body[.[]/.test(path)) {
    throw new Error('a field path starts with "body.", "headers." or "query.", as in body.data.id');
  }
  const steps: Step[] = [];
  for (let at = "body".length; at < path.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const match = STEP.exec(path);
    if (!match) throw new Error(`expected .name, [0], [*] or ["name"] at character ${at + 1} of the field path`);
    const [, name, index, quotedName] = match;
    steps.push(name ?? quotedName ?? (index === "*" ? EVERY : Number(index)));
  }
  return { root: "body", steps };
}
