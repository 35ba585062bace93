// A route's `transform.file`: the server takes only `code`, so the file is read here.
import { dirname, resolve } from "node:path";
import { isJsonObject } from "../../formats/json.ts";
import { CliError } from "../errors.ts";
import { readCode } from "../input.ts";
import type { ConfigFile } from "./file.ts";

/** Replaces each `file` with its `code`. A path is relative to the config file, or to the current folder for stdin. */
export async function readCodeFiles(
  { config, faults, lines, codeFiles }: ConfigFile,
  configPath: string,
): Promise<void> {
  const routes = isJsonObject(config) && Array.isArray(config.routes) ? config.routes : [];
  for (const [at, route] of routes.entries()) {
    const transform = isJsonObject(route) ? route.transform : undefined;
    if (!isJsonObject(transform) || typeof transform.file !== "string") continue;
    const [field, codeField] = [`routes[${at}].transform.file`, `routes[${at}].transform.code`];
    if (faults.some((fault) => fault.field === field)) continue;
    const line = lines.get(field) ?? 1;
    const path = resolve(dirname(configPath), transform.file);
    try {
      if ("code" in transform) throw new CliError("give either file or code, and not both");
      transform.code = await readCode(path);
      codeFiles.set(codeField, transform.file);
      lines.set(codeField, line);
      delete transform.file;
    } catch (error) {
      if (!(error instanceof CliError)) throw error;
      faults.push({ line, field, message: error.message });
    }
  }
}
