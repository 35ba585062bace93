import { writeFileSync } from "node:fs";
import { Command } from "commander";
import { Document, isMap, isPair, Scalar, visit } from "yaml";
import type { Client } from "../../client/index.ts";
import { connect, withConnectionFlags } from "../connection.ts";
import { CliError } from "../errors.ts";
import { examples } from "../help.ts";
import { note, print, printJson } from "../terminal/output.ts";
import { printable, printableJson, printableLines } from "../terminal/text.ts";
import { escapeVariables } from "./variables.ts";

type Exported = Awaited<ReturnType<Client["config"]["export"]>>;

export function exportCommand(): Command {
  const command = new Command("export")
    .summary("Print a workspace's settings as a file for apply")
    .description(
      "Print sources, destinations, routes, triggers and channels as a file for apply, without secrets. It needs the read scope.",
    )
    .option("-f, --file <path>", "Write this file, which must not exist yet.")
    .option("--json", "Print JSON, which apply reads too.")
    .addHelpText("after", examples("hookhold export > hookhold.yaml"));
  return withConnectionFlags(command).action(async () => {
    const { file, json } = command.optsWithGlobals();
    const { config, withheld } = await connect(command).config.export();
    const escaped = JSON.parse(JSON.stringify(config), (_key, value) =>
      typeof value === "string" ? escapeVariables(value) : value,
    );
    // `apply` expands no variable in code.
    for (const [at, { transform }] of (config.routes ?? []).entries()) escaped.routes[at].transform = transform;
    if (file === undefined || file === "-")
      return json ? printJson(escaped) : print(toYaml({ config: escaped, withheld }));
    try {
      writeFileSync(file, `${json ? printableJson(escaped, 2) : toYaml({ config: escaped, withheld })}\n`, {
        flag: "wx",
      });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      throw new CliError(`${file} exists, and an export would lose its comments and variables. Choose another name.`);
    }
    note(`Wrote ${file}.`);
  });
}

export function toYaml({ config, withheld }: Exported): string {
  const document = new Document(config, { aliasDuplicateObjects: false });
  document.commentBefore = " For `hookhold apply`. A secret that is left out stays as it is on the server.";
  for (const [entry, fields] of Object.entries(withheld)) {
    const [list, at] = entry.split(/[[\]]/);
    const node = document.getIn([list, Number(at)]);
    if (isMap(node)) node.comment = ` Left out: ${fields.join(", ")}`;
  }
  visit(document, {
    Seq(_key, list) {
      list.flow = !list.items.some(isMap);
    },
    // YAML allows escapes only in double quotes, and characters that are unsafe for a terminal must be escaped.
    Scalar(_key, scalar, path) {
      const { value } = scalar;
      if (typeof value !== "string" || printable(value) === value) return;
      const parent = path.at(-1);
      const isBlock =
        isPair(parent) && ["code", "ca", "cert"].includes(String(parent.key)) && printableLines(value) === value;
      scalar.type = isBlock ? Scalar.BLOCK_LITERAL : Scalar.QUOTE_DOUBLE;
    },
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false });
  return printableLines(text.replace(/\n$/, ""));
}
