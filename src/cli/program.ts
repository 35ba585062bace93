import { Command } from "commander";
import { VERSION } from "../runtime/version.ts";
import { COMMANDS } from "./commands.ts";
import { operationCommand } from "./generated/command.ts";
import { readManifest, wordsOf } from "./generated/manifest.ts";
import { NOUNS, ROOT_HELP } from "./help.ts";
import { refuseRepeatedFlags } from "./repeated-flags.ts";

/** Builds the tree of commands. If `args` name a command, only that one is loaded, for a faster start. */
export async function createProgram(args: string[] = []): Promise<Command> {
  const operations = readManifest();
  const written = Object.keys(COMMANDS);
  // The order here is the order in the help.
  const allWords = [...written.filter((words) => !words.includes(" ")), ...operations.map(wordsOf), ...written];
  const isNamed = (words: string): boolean => words.split(" ").every((word, at) => args[at] === word);
  const needed = allWords.some(isNamed) ? isNamed : (): boolean => true;

  const program = new Command("hookhold")
    .description("A self-hosted gateway for inbound webhooks.")
    .version(VERSION)
    .enablePositionalOptions()
    .configureHelp({ subcommandTerm: termOf })
    .option("--json", "Print JSON, for scripts")
    .option("--server <url>", "The server's URL [HOOKHOLD_URL]")
    .option("--workspace <name>", "The workspace, for the admin key or a login [HOOKHOLD_WORKSPACE]")
    .addHelpText("after", ROOT_HELP);
  for (const words of new Set(allWords.filter(needed))) {
    const operation = operations.find((candidate) => wordsOf(candidate) === words);
    const generated = operation ? operationCommand(operation) : new Command();
    const [noun, verb] = words.split(" ") as [string, string?];
    const command = (await COMMANDS[words]?.(generated, createProgram)) ?? generated;
    // A noun's only verb is its default, so `hookhold stats` runs `hookhold stats get`.
    const isDefault = verb !== undefined && allWords.filter((other) => other.startsWith(`${noun} `)).length === 1;
    (verb ? groupOf(program, noun) : program).addCommand(command, { isDefault, hidden: noun.startsWith("_") });
  }
  for (const command of everyCommand(program))
    command.exitOverride().showHelpAfterError("(--help shows how to use it)");
  refuseRepeatedFlags(everyCommand(program));
  return program;
}

export function everyCommand(command: Command): Command[] {
  return [command, ...command.commands.flatMap(everyCommand)];
}

/** A command's name and arguments. */
function termOf(command: Command): string {
  return `${command.name()} ${command
    .usage()
    .replace(/\[options\]|\[command\]/g, "")
    .trim()}`.trim();
}

function groupOf(program: Command, noun: string): Command {
  return (
    program.commands.find((command) => command.name() === noun) ??
    program
      .command(noun)
      .helpGroup("Groups of commands:")
      .description(NOUNS[noun] ?? `Work with ${noun.replaceAll("-", " ")}`)
      .configureHelp({ subcommandTerm: termOf })
  );
}
