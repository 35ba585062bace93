import type { Client } from "../../client/index.ts";
import { originOnly } from "../../secrets/origin-only.ts";
import { withCertificateSummary } from "../show/certificates.ts";
import { type Color, note, print, printRow } from "../terminal/output.ts";
import { printable, shorten } from "../terminal/text.ts";
import type { MergedConfig } from "./merge.ts";

export type Plan = Awaited<ReturnType<Client["config"]["apply"]>>;
type Change = Plan["changes"][number];

const MAX_CODE_LINES = 40;
const MAX_LINE_LENGTH = 200;
const SYMBOLS: Record<Change["action"], [string, Color]> = {
  create: ["+", "green"],
  restore: ["+", "green"],
  update: ["~", "yellow"],
  archive: ["-", "red"],
  delete: ["-", "red"],
};

/** Hides the values that came from environment variables. The server hides secrets, but cannot know about these. */
export function withoutVariables(plan: Plan, { fromEnvironment }: MergedConfig): Plan {
  const holders = new Set<string>();
  for (const field of fromEnvironment.keys()) {
    for (const { index } of `${field}.`.matchAll(/[.[]/g)) holders.add(field.slice(0, index));
  }
  const changes = plan.changes.map((change) => ({
    ...change,
    fields: change.fields.map((one) =>
      holders.has(`${change.entry}.${one.field}`) ? { field: one.field, hidden: true, removed: one.removed } : one,
    ),
  }));
  return { ...plan, changes };
}

/** Cuts each replaced URL down to its origin, because its path or query may be a credential. */
export function withoutOldUrls(plan: Plan): Plan {
  const changes = plan.changes.map((change) => ({
    ...change,
    fields: change.fields.map((one) =>
      one.field === "url" && typeof one.from === "string" ? { ...one, from: originOnly(one.from) } : one,
    ),
  }));
  return { ...plan, changes };
}

export function printPlan({ changes, unlisted, warnings, confirmations }: Plan): void {
  for (const { action, kind, name, fields } of changes) {
    const [symbol, color] = SYMBOLS[action];
    printRow([{ text: `${symbol} ${action} ${kind} ${name}`, color }]);
    for (const { field, hidden, from, to, removed } of fields) {
      if (field === "transform.code") {
        printCodeChange(String(from ?? ""), String(to ?? ""));
        continue;
      }
      const [before, after] = [from, to].map((value) => JSON.stringify(withCertificateSummary(value)));
      const shown = action === "create" ? after : `${before} -> ${after}`;
      const unseen = action === "create" ? "hidden" : removed ? `removes ${removed.join(", ")}` : "changed, hidden";
      printRow([`    ${field}: ${hidden ? `(${unseen})` : shown}`]);
    }
  }
  const counts = Object.keys(SYMBOLS).flatMap((action) => {
    const count = changes.filter((change) => change.action === action).length;
    return count > 0 ? [`${count} to ${action}`] : [];
  });
  print(counts.length > 0 ? `\nPlan: ${counts.join(", ")}.` : "No changes.");
  if (unlisted.length > 0) {
    const names = printable(
      unlisted.map(({ kind, name, field }) => `${field ? `the ${field} of ` : ""}${kind} ${name}`).join(", "),
    );
    note(`Not in the file, and left alone without --prune: ${names}.`);
  }
  for (const warning of warnings) note(`Warning: ${printable(warning)}`);
  for (const confirmation of confirmations) note(`Needs confirmation: ${printable(confirmation)}`);
}

/** Shows the lines from the first that differs to the last that differs. */
function printCodeChange(from: string, to: string): void {
  const [before, after] = [from, to].map((code) => (code === "" ? [] : code.split("\n"))) as [string[], string[]];
  let firstLine = 1;
  for (; before.length > 0 && before[0] === after[0]; firstLine++) for (const lines of [before, after]) lines.shift();
  while (before.length > 0 && before.at(-1) === after.at(-1)) for (const lines of [before, after]) lines.pop();
  printRow([`    transform.code, from line ${firstLine}:`]);
  for (const [lines, symbol, color] of [
    [before, "-", "red"],
    [after, "+", "green"],
  ] as const) {
    for (const line of lines.slice(0, MAX_CODE_LINES))
      printRow([{ text: `      ${symbol} ${shorten(line.replaceAll("\t", "  "), MAX_LINE_LENGTH)}`, color }]);
    if (lines.length > MAX_CODE_LINES) printRow([`      ${symbol} and ${lines.length - MAX_CODE_LINES} more lines`]);
  }
}
