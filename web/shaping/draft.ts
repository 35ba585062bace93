// A route's shaping as the form holds it, and as the API takes it.
import type { Route } from "../api/types.ts";
import { type FormValues, fieldError } from "../ui/form-values.ts";

export type Shaping = Pick<Route, "redact" | "transform">;

export interface Draft {
  redact: string;
  hasTransform: boolean;
  code: string;
  variables: string;
}

const FIRST_CODE = `export default (request, context) => {
  // Change request.body, or return null to send nothing.
  return request;
};
`;

export function draftOf({ redact, transform }: Shaping = { redact: null, transform: null }): Draft {
  const variables = Object.entries(transform?.env ?? {}).map(([name, mask]) => `${name}=${mask}`);
  return {
    redact: redact?.join("\n") ?? "",
    hasTransform: transform !== null,
    code: transform?.code ?? FIRST_CODE,
    variables: variables.join("\n"),
  };
}

/** Throws a field's error if the variables cannot be read. */
export function shapingOf({ redact, hasTransform, code, variables }: Draft): Shaping {
  // A comma separates paths too, except inside brackets.
  const paths = (redact.match(/(?:\[[^\]\n]*\]|[^,\n])+/g) ?? []).map((path) => path.trim()).filter(Boolean);
  return { redact: paths.length > 0 ? paths : null, transform: hasTransform ? { code, env: envOf(variables) } : null };
}

export function readShaping(values: FormValues): Shaping {
  return shapingOf({
    redact: values.exact("redact"),
    hasTransform: values.checked("hasTransform"),
    code: values.exact("transform.code"),
    variables: values.exact("transform.env"),
  });
}

function envOf(text: string): Record<string, string> {
  const env = new Map<string, string>();
  for (const line of text.split("\n").filter((one) => one.trim() !== "")) {
    const [, name, value = ""] = /^\s*([^=\s]+)\s*=\s*(.*)$/.exec(line.trimEnd()) ?? [];
    if (!name) throw fieldError("transform.env", "Write each variable as NAME=value.");
    if (env.has(name)) throw fieldError("transform.env", `The variable ${name} is given twice.`);
    env.set(name, value);
  }
  return Object.fromEntries(env);
}
