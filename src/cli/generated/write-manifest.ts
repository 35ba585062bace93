// A build step that writes the manifest of operations, from which the CLI generates its commands.
import { writeFileSync } from "node:fs";
import { operationList } from "../../operations/index.ts";
import { jsonSchemaOf, pathFieldsOf } from "../../operations/wire-format.ts";
import { MANIFEST_URL, type OperationInfo } from "./manifest.ts";

const manifest = operationList.map((operation): OperationInfo => {
  const { name, noun, verb, summary, description, scopes } = operation;
  const output = jsonSchemaOf(operation.output, "output").properties ?? {};
  const has = (...fields: string[]): boolean => fields.every((field) => field in output);
  return {
    name,
    noun,
    verb,
    summary,
    description,
    scopes,
    alsoWith: operation.alsoWith,
    pathFields: pathFieldsOf(operation),
    input: jsonSchemaOf(operation.input, "input"),
    returns: has("data", "nextCursor") ? "page" : has("status", "processed", "total") ? "job" : "other",
  };
});
writeFileSync(MANIFEST_URL, JSON.stringify(manifest));
