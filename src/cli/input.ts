// Reads the values that come from files, standard input and environment variables.
import { createReadStream } from "node:fs";
import { CliError, EXIT } from "./errors.ts";
import { readLine } from "./terminal/ask.ts";
import { readAssignment } from "./values.ts";

const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_CODE_BYTES = 256 * 1024;
const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a directory",
  EACCES: "you may not read it",
};

let stdinTaken = false;

/** Reads a file, or standard input if `path` is `-`. */
export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const name = path === "-" ? "Standard input" : path;
  if (path === "-" && stdinTaken) throw new CliError("Only one value can come from standard input.", EXIT.usage);
  stdinTaken ||= path === "-";
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new CliError(`${name} cannot be read: ${REASONS[code] ?? message}.`, EXIT.usage);
  }
  if (size > maxBytes) throw new CliError(`${name} is larger than ${maxBytes / 1024} KiB.`, EXIT.usage);
  return Buffer.concat(chunks);
}

/** Reads UTF-8, or UTF-16 with a byte order mark, which is what Windows PowerShell writes. */
export async function readText(path: string, maxBytes: number = MAX_TEXT_BYTES): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const text = legacyHookDecode(await readBytes(path, maxBytes), "utf-8");
  if (!/[\0\ufffd]/.test(text)) return text;
  throw new CliError(`${path === "-" ? "Standard input" : path} is not Unicode text. Save it as UTF-8.`, EXIT.usage);
}

/** Reads a transform's code. Line ends are made alike, so that a checkout on Windows does not count as a change. */
export async function readCode(path: string): Promise<string> {
  return (await readText(path, MAX_CODE_BYTES)).replace(/\r\n?/g, "\n");
}

/** Returns the given value. For `-`, reads it from standard input, without echo on a terminal. */
export async function readSecret(given: string, flag: string): Promise<string> {
  const isTyped = given === "-" && process.stdin.isTTY;
  const text = given !== "-" ? given : await (isTyped ? readLine(`${flag}: `, { hidden: true }) : readText("-"));
  return present(text, `${flag} is empty.`);
}

export function readVariable(name: string, flag: string): string {
  // `--secret-env $NAME` passes the secret instead of its name, so quote the text only if it is clearly a name.
  const shown = /^[A-Z][A-Z\d]*(_[A-Z\d]+)*$/.test(name) ? name : "That variable";
  return present(process.env[name] ?? "", `${flag}: ${shown} is not set, or is empty. Give its name, without a $.`);
}

/** Reads each `NAME=value` of a flag, and each `NAME=VARIABLE` of its `-env` twin. */
export function readVariables(values: string[], variables: string[], flag: string): [string, string][] {
  const named = variables.map((text) => readAssignment(text, `${flag}-env`));
  return [
    ...values.map((text) => readAssignment(text, flag)),
    ...named.map(([name, variable]): [string, string] => [name, readVariable(variable, `${flag}-env`)]),
  ];
}

/** Removes the trailing line breaks that `echo` and editors add to a value. */
export function withoutLineEnd(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

function present(text: string, complaint: string): string {
  const value = withoutLineEnd(text);
  if (value === "") throw new CliError(complaint, EXIT.usage);
  return value;
}
