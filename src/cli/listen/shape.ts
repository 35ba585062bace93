// For --route: gives the handler what the route's destination would get.
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { type Client, HookholdError } from "../../client/index.ts";
import { backoffMs } from "../../runtime/background-loop.ts";
import { CliError, EXIT } from "../errors.ts";
import { readVariables } from "../input.ts";
import { note } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { collect } from "../values.ts";
import type { Handler } from "./handler.ts";

export interface RouteFlags {
  route?: string;
  var?: string[];
  varEnv?: string[];
}

export function withRouteFlags(command: Command, how = "Its id, or its destination's name"): Command {
  return command
    .option("--route <route>", `Apply this route's filter, redact and transform. ${how}`)
    .option("--var <name=value>", "With --route: a value for the transform's env. Can be repeated", collect)
    .option("--var-env <name=variable>", "Like --var, with the value from a variable", collect);
}

export function envOf({ route, var: values = [], varEnv = [] }: RouteFlags): Record<string, string> {
  if (route === undefined && values.length + varEnv.length > 0) throw new CliError("--var needs --route.", EXIT.usage);
  return Object.fromEntries(readVariables(values, varEnv, "--var"));
}

/** Wraps a handler. The server shapes each event again for each try, with the route's present settings. */
export function shapedBy(client: Client, routeId: string, env: Record<string, string>, handler: Handler): Handler {
  let hasNotedPlaceholders = false;
  return async (event, signing, attempt, signal) => {
    const trial = await retrying(() => client.listeners.shape({ eventId: event.id, routeId, env }, { signal }), signal);
    if (!trial) return { result: "skipped", text: "erased" };
    const { outcome, reason, logs, placeholders, request } = trial;
    if (placeholders.length > 0 && !hasNotedPlaceholders) {
      note(
        `The route's env is write-only, so the code gets [NAME] for ${placeholders.join(", ")}. --var gives values.`,
      );
      hasNotedPlaceholders = true;
    }
    for (const line of logs) note(`  console: ${printable(line)}`);
    if (!request) return { result: outcome === "blocked" ? "failed" : "skipped", text: `${outcome}: ${reason}` };
    const { changes, ...shaped } = request;
    const reshaping = changes ? { ...changes, sentHeaders: event.headers } : undefined;
    return handler({ ...event, ...shaped, reshaping }, signing, attempt, signal);
  };
}

/** Waits out an outage of the server. Undefined if the event has been erased meanwhile. */
async function retrying<Result>(call: () => Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
  for (let failures = 1; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (error instanceof HookholdError && error.code === "event_erased") return undefined;
      if (!(error instanceof HookholdError && error.isTransient)) throw error;
      if (failures === 1) note(`${error.message} Trying again.`);
      await sleep(backoffMs(failures), undefined, { signal });
    }
  }
}
