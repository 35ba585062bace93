import { readFileSync } from "node:fs";
import type { NamedOperation } from "../../operations/index.ts";
import type { JsonSchema } from "../../operations/wire-format.ts";

/** An operation as plain data. Importing the real operations would load the server, and slow down every command. */
export interface OperationInfo extends Pick<NamedOperation, "name" | "noun" | "verb" | "summary" | "description"> {
  scopes: NamedOperation["scopes"];
  alsoWith?: Omit<NonNullable<NamedOperation["alsoWith"]>, "when">;
  pathFields: string[];
  input: JsonSchema;
  returns: "page" | "job" | "other";
}

/** The build writes this file by running write-manifest.ts. */
export const MANIFEST_URL = new URL("../../../dist/cli/generated/manifest.json", import.meta.url);

export function readManifest(): OperationInfo[] {
  return JSON.parse(readFileSync(MANIFEST_URL, "utf8"));
}

export function kebab(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** The words of an operation's command, such as `sources rotate-token`. */
export function wordsOf({ noun, verb }: Pick<OperationInfo, "noun" | "verb">): string {
  return `${kebab(noun)} ${kebab(verb)}`;
}
