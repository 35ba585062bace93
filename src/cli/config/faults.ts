// Formats a config's errors by file and line. Values from environment variables are kept out of the messages.
import { type FieldError, HookholdError } from "../../client/index.ts";
import { printable } from "../terminal/text.ts";
import type { FileFault, MergedConfig, Origin } from "./merge.ts";

const MAX_SHOWN = 20;

export function refusalOf(faults: FileFault[]): HookholdError {
  const files = [...new Set(faults.map(({ file }) => file))];
  const errors = faults
    .toSorted((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line)
    .slice(0, MAX_SHOWN)
    .map(({ file, line, field, message }) => ({ file, line, field, message }));
  const lines = errors.map(({ file, line, field, message }) =>
    printable(`${file}:${line}: ${field && `${field}: `}${message}`),
  );
  const heading = `${files.join(" and ")} ${files.length > 1 ? "have" : "has"} faults, so nothing was changed.`;
  return new HookholdError([heading, ...lines].join("\n"), { status: 422, code: "invalid_config", errors });
}

/** Maps a field error from the server to the file and line that the field came from. */
export function faultOf(merged: MergedConfig, error: FieldError): FileFault {
  const field = error.field.replace(/^config\.?/, "");
  let { message } = error;
  for (const [variableField, { text, used }] of merged.fromEnvironment) {
    if (!isWithin(variableField, field)) continue;
    // The server's messages about a URL quote its host, which would leak part of the variable.
    const host = URL.canParse(text) ? new URL(text).hostname.replace(/^\[|\]$/g, "") : "";
    const hidden = [...used.map(([name, value]) => [`\${${name}}`, value]), ["<its host>", host]] as [string, string][];
    for (const [label, value] of hidden) if (value) message = message.split(value).join(label);
  }
  const place = placeOf(merged, field);
  const codeFile = merged.origins.get(field)?.file.codeFiles.get(place.field);
  if (codeFile === undefined) return { ...place, message };
  return { ...place, field: place.field.replace(/code$/, "file"), message: `in ${codeFile}, ${message}` };
}

function isWithin(field: string, outer: string): boolean {
  return field === outer || field.startsWith(`${outer}.`) || field.startsWith(`${outer}[`);
}

/** The file and line of a field. A missing field gets the line of its nearest parent. */
function placeOf({ origins }: MergedConfig, field: string): Omit<FileFault, "message"> {
  let end = field.length;
  while (end > 0 && !(/^[.[]?$/.test(field[end] ?? "") && origins.has(field.slice(0, end)))) end--;
  const { file, field: own } = origins.get(field.slice(0, end)) as Origin;
  return { file: file.name, line: file.lines.get(own) ?? 1, field: own + field.slice(end) };
}
