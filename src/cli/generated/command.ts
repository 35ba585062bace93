import { Command } from "commander";
import { type Client, HookholdError, type Job, type Page } from "../../client/index.ts";
import { isJsonObject, type Json } from "../../formats/json.ts";
import { confirmJob } from "../confirm-job.ts";
import { connect, withConnectionFlags } from "../connection.ts";
import { CliError, EXIT } from "../errors.ts";
import { examples } from "../help.ts";
import { noteRetention } from "../retention-note.ts";
import { followJob, showJob } from "../show/job.ts";
import { showList } from "../show/list.ts";
import { showObject } from "../show/object.ts";
import { confirm } from "../terminal/ask.ts";
import { printBytes, printJson } from "../terminal/output.ts";
import { EXAMPLES } from "./examples.ts";
import { type Field, fieldsOf } from "./fields.ts";
import { addFields, type Input, inputOf, typedNameOf } from "./flags.ts";
import { kebab, type OperationInfo } from "./manifest.ts";

type Call = (verb: string, input: Input) => Promise<unknown>;

const MAY_ASK = new Set(["jobs.create", "destinations.update", "workspaces.update"]);

const generated = new WeakMap<Command, { operation: OperationInfo; fields: Field[] }>();

export function operationCommand(operation: OperationInfo): Command {
  const { name, verb, summary, description, returns, scopes, alsoWith } = operation;
  const narrower = alsoWith ? `, or ${alsoWith.scope} to ${alsoWith.to}` : "";
  const needs = scopes.includes("admin") ? "the admin key" : `the ${scopes.join(" or ")} scope${narrower}`;
  const command = new Command(kebab(verb))
    .summary(summary)
    .description([`${summary}.`, description, `It needs ${needs}.`].filter(Boolean).join(" "));
  const fields = fieldsOf(operation);
  addFields(command, fields);
  if (returns === "page") command.option("--all", "List every page.");
  if (returns === "job" && (verb === "get" || verb === "stop")) command.option("--wait", "Follow it until it ends.");
  else if (returns === "job") command.option("--no-wait", "Return at once, and leave the job running.");
  if (MAY_ASK.has(name)) command.option("-y, --yes", "Do not ask first.");
  command.option("--data <json>", "The input as the API takes it: JSON, @file or -.").option("--json", "Print JSON.");
  if (EXAMPLES[name]) command.addHelpText("after", examples(...EXAMPLES[name]));
  generated.set(command, { operation, fields });
  return withConnectionFlags(command).action(() => runOperation(command));
}

export function operationOf(command: Command): { operation: OperationInfo; fields: Field[] } | undefined {
  return generated.get(command);
}

/** Calls a generated command's operation with what was typed, and prints the result. */
export async function runOperation(command: Command): Promise<void> {
  const { operation, fields } = generated.get(command) as { operation: OperationInfo; fields: Field[] };
  const { json, all, wait, yes } = command.optsWithGlobals();
  const { input, partial } = await inputOf(command, fields);
  const client = connect(command);
  const call = callerOf(client, operation.noun, json ? [] : fields);
  if (operation.verb === "update") await completeUpdate(call, input, partial);
  if (["events", "deliveries", "jobs"].includes(operation.noun)) await noteRetention(client, input.since);

  if (operation.returns === "page") {
    const read = (page: Input): Promise<unknown> => call(operation.verb, { ...input, ...page });
    const limit = input.limit ?? (all ? undefined : fields.find(({ flag }) => flag === "limit")?.fallback);
    return showList(client, operation, read as (page: Input) => Promise<Page<Input>>, { limit: limit as Json, json });
  }
  const create = (given: Input): Promise<unknown> =>
    call(operation.verb, given).catch(async (error) => {
      if (!(error instanceof HookholdError && error.confirmation)) throw error;
      await confirm(`${error.confirmation.consequence} Go on?`, { yes });
      return call(operation.verb, { ...given, ...error.confirmation.input });
    });
  const result = await create(
    operation.name === "jobs.create" ? await confirmJob(client, create, input, { yes }) : input,
  );
  if (operation.returns === "job")
    return showJob(wait ? await followJob(client, result as Job) : (result as Job), { json, wait });
  if (result instanceof Uint8Array) return printBytes(result);
  await (json ? printJson(result) : showObject(client, operation, result as Input));
  if (operation.name === "destinations.test" && !(result as Input).delivered)
    throw new CliError("The test was not delivered.");
}

/** Returns a function that calls a noun's operations. Its field errors name the CLI's flags, not the API's fields. */
export function callerOf(client: Client, noun: string, fields: Field[]): Call {
  const methods = client[noun as "sources"] as unknown as Record<string, (input: Input) => Promise<unknown>>;
  return async (verb, input) => {
    try {
      return await methods[verb]?.(input);
    } catch (error) {
      if (!(error instanceof HookholdError) || error.errors.length === 0) throw error;
      const lines = error.errors.map(
        ({ field, message }) => (field ? `${typedNameOf(field, fields)}: ` : "") + message,
      );
      throw new HookholdError(lines.join("\n"), error);
    }
  };
}

/**
 * Fills in an update from the stored object. The API replaces a filter, a response or a handshake whole, and needs a
 * verifier's provider. But a flag for one part must keep the others: --event-type must not drop requireAuthenticated.
 */
async function completeUpdate(call: Call, input: Input, partial: Set<string>): Promise<void> {
  if (Object.keys(input).length === 1) throw new CliError("Say what to change. --help lists the flags.", EXIT.usage);
  const names = ["verifier", "filter", "response", "handshake", "respondWith", "auth", "tls", "batch"].filter((name) =>
    partial.has(name),
  );
  if (names.length === 0) return;
  const current = (await call("get", { id: input.id as string })) as Input;
  for (const name of names) {
    const [before, given] = [current[name], input[name] as Input];
    if (!isJsonObject(before)) continue;
    if (name === "auth" || name === "tls") {
      // The server keeps a secret that is left out, and another method of `auth` shares no part with the stored one.
      const shown = Object.entries(before).filter(([, part]) => !/^•+$/.test(String(part)));
      if ((given.type ?? before.type) === before.type) input[name] = { ...Object.fromEntries(shown), ...given };
      continue;
    }
    const match = given.match && { match: { ...(before.match as Input), ...(given.match as Input) } };
    input[name] =
      name === "verifier"
        ? { provider: before.provider as string, ...given }
        : { ...before, ...given, ...(match as Input) };
  }
}
