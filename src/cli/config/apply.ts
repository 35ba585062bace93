import { Command } from "commander";
import { HookholdError } from "../../client/index.ts";
import { connect, withConnectionFlags } from "../connection.ts";
import { CliError } from "../errors.ts";
import { examples } from "../help.ts";
import { readText } from "../input.ts";
import { confirm } from "../terminal/ask.ts";
import { printJson } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { collect } from "../values.ts";
import { readCodeFiles } from "./code-files.ts";
import { faultOf, refusalOf } from "./faults.ts";
import { MAX_CONFIG_BYTES, parseConfig } from "./file.ts";
import { type MergedConfig, mergeFiles, type NamedFile } from "./merge.ts";
import { type Plan, printPlan, withoutOldUrls, withoutVariables } from "./plan.ts";
import { printResult } from "./result.ts";
import { withTypedVariables } from "./typed-variables.ts";

export function applyCommand(): Command {
  const command = new Command("apply")
    .summary("Make a workspace's settings match one or more files")
    .description(
      "Make sources, destinations, routes, triggers and channels match one or more files. It shows the plan, asks " +
        "if there is a terminal, and then changes all or nothing. It needs the write scope, or plan for a dry run.",
    )
    .option(
      "-f, --file <path>",
      "A file in YAML or JSON, or - for standard input. Repeatable: a later one overrides. Default hookhold.yaml.",
      collect,
    )
    .option("--dry-run", "Only show the plan.")
    .option("--check", "Only show the plan, and exit with 1 if the server differs from the files.")
    .option("--prune", "Archive or delete what the files lack, a destination's headers included.")
    .option("--resume", "Let `paused: false` end a pause, and `enabled: true` enable.")
    .option("--plan-hash <hash>", "The planHash of an earlier --dry-run --json. Any other plan is refused.")
    .option("--show-secrets", "Print new ingest URLs and signing secrets, even if the output is not a terminal.")
    .option("-y, --yes", "Do not ask first, even before a change that needs confirmation.")
    .option("--json", "Print JSON.")
    .addHelpText(
      "after",
      examples("hookhold apply -f hookhold.yaml --dry-run", "hookhold apply -f base.yaml -f production.yaml --prune"),
    );
  return withConnectionFlags(command).action(() => apply(command));
}

async function apply(command: Command): Promise<void> {
  const flags = command.optsWithGlobals();
  const { file: paths = ["hookhold.yaml"], dryRun, check, prune, resume, planHash, yes, json } = flags;
  const showSecrets = flags.showSecrets || process.stdout.isTTY;
  const merged = await readFiles(paths);
  const client = connect(command);
  const call = async (how: { dryRun?: true; planHash?: string }): Promise<Plan> => {
    try {
      const plan = await client.config.apply({ config: merged.config as object, prune, resume, ...how });
      return withoutVariables(showSecrets ? plan : withoutOldUrls(plan), merged);
    } catch (error) {
      if (!(error instanceof HookholdError && error.errors[0]?.field.startsWith("config"))) throw error;
      throw refusalOf(error.errors.map((one) => faultOf(merged, one)));
    }
  };

  const plan = await call({ dryRun: true, planHash });
  if (!json) printPlan(plan);
  if (dryRun || check || plan.changes.length === 0) {
    if (json) printJson(plan);
    if (check && !plan.inSync) throw new CliError("The server differs from the files.");
    return;
  }
  if (plan.confirmations.length > 0 || (process.stdin.isTTY && !json)) {
    // With --json the plan was not printed, so the question must include the consequences.
    const question = [...(json ? plan.confirmations : []), `Apply it to the workspace "${plan.workspace}"?`];
    await confirm(question.map(printable).join("\n"), { yes });
  }
  const applied = await call({ planHash: plan.planHash });
  printResult(applied, { json, showSecrets });
}

async function readFiles(paths: string[]): Promise<MergedConfig> {
  const files: NamedFile[] = [];
  for (const path of paths) {
    const file = parseConfig(await readText(path, MAX_CONFIG_BYTES), process.env);
    await readCodeFiles(file, path);
    files.push({ ...file, name: path === "-" ? "stdin" : path });
  }
  const merged = mergeFiles(files);
  if (merged.faults.length > 0) throw refusalOf(merged.faults);
  return withTypedVariables(merged);
}
