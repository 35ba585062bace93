import type { ZodError } from "zod";
import { filterMistakes } from "../filters/filter-mistakes.ts";
import type { RouteFilter } from "../filters/stored-filter.ts";

export interface FieldError {
  field: string;
  message: string;
}

/** A refusal that the caller can act on. REST answers with it as an RFC 9457 problem. */
export class Problem extends Error {
  override name = "Problem";
  readonly status: number;
  readonly code: string;
  readonly errors: FieldError[] | undefined;
  /** Extension members of the response, for a program to act on. */
  extensions: Record<string, unknown> | undefined;

  constructor(status: number, code: string, detail: string, errors?: FieldError[]) {
    super(detail);
    this.status = status;
    this.code = code;
    this.errors = errors;
  }
}

const MAX_ERRORS = 20;

export function invalid(errors: FieldError[], code = "invalid_input"): Problem {
  const shown = errors.slice(0, MAX_ERRORS);
  return new Problem(
    422,
    code,
    shown.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join("; "),
    shown,
  );
}

export function notFound(noun: string): Problem {
  return new Problem(404, "not_found", `There is no such ${noun} in this workspace.`);
}

export function conflict(code: string, detail: string): Problem {
  return new Problem(409, code, detail);
}

export function fieldErrorsOf({ issues }: ZodError): FieldError[] {
  return issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => ({ field: fieldName([...issue.path, key]), message: "there is no such field" }))
      : [{ field: fieldName(issue.path), message: issue.message }],
  );
}

/** Throws for likely mistakes in a filter, except those that the stored filter already has. */
export function checkFilter(filter: RouteFilter | null | undefined, stored: RouteFilter | null | undefined): void {
  const mistakes = filterMistakes(filter, stored);
  if (mistakes.length === 0) return;
  throw invalid(mistakes.map(({ path, message }) => ({ field: fieldName(["filter", ...path]), message })));
}

export function fieldName(path: PropertyKey[]): string {
  return path
    .map((step, at) => (typeof step === "number" ? `[${step}]` : `${at > 0 ? "." : ""}${String(step)}`))
    .join("");
}
