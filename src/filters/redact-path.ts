import { fieldPathProblem } from "./field-path.ts";

/** Says what is wrong with a path for `redact`. It is a field path in which `*` is any name, and `**` any depth. */
export function redactPathProblem(path: string): string | undefined {
  const problem = fieldPathProblem(path);
  if (problem) return problem;
  if (/^headers\.content-(type|encoding)$/i.test(path)) return "the receiver needs this header to read the body";
  // A pattern such as `body.email*` would be taken as a name, match nothing, and let the data through.
  const withoutWildcards = path.startsWith("body") ? path.replace(/\["[^"]+"\]|\[\*\]|\.\*\*?(?=[.[]|$)/g, "") : path;
  return withoutWildcards.includes("*")
    ? "* and ** stand only for whole names in the body, as in body.**.email. Give each name in full"
    : undefined;
}
