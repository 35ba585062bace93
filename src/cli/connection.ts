import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { type Client, type ClientOptions, createClient, type HookholdError } from "../client/index.ts";
import { ADMIN_KEY_FILE, DEFAULT_LISTEN } from "../config/defaults.ts";
import { messageOf } from "../runtime/log.ts";
import { dataDirOf, variable } from "./environment.ts";
import { CliError, EXIT } from "./errors.ts";
import { isLoginTo, readLogins } from "./login/saved.ts";
import { reusingLostKeys } from "./lost-responses.ts";

export interface ConnectionFlags {
  server?: string;
  workspace?: string;
  dataDir?: string;
}

export interface Connection {
  url: string;
  apiKey: string;
  /** Where the key was found, for messages. */
  keyOrigin: string;
  workspace: string | undefined;
}

const LOGIN = "`hookhold login`";

const connections = new WeakMap<Command, Connection>();

/** Adds the flags of a command that talks to a server. The API key has no flag, because `ps` would show it. */
export function withConnectionFlags(command: Command): Command {
  return command
    .optionsGroup("Connection:")
    .option("--server <url>", "The server's URL [HOOKHOLD_URL]")
    .option("--workspace <name>", "The workspace, for the admin key or a login [HOOKHOLD_WORKSPACE]")
    .option("--data-dir <path>", "Where a local server keeps its admin key [HOOKHOLD_DATA_DIR]")
    .optionsGroup("Options:");
}

/** A client of the server that the command's flags and the environment name. */
export function connect(command: Command, options: Pick<ClientOptions, "timeoutMs" | "fetch"> = {}): Client {
  const connection = connectionOf(command.optsWithGlobals(), process.env);
  connections.set(command, connection);
  try {
    return createClient({ ...connection, ...options, fetch: reusingLostKeys(connection, options.fetch) });
  } catch (error) {
    throw new CliError(`${messageOf(error)} Check HOOKHOLD_URL, HOOKHOLD_API_KEY and the workspace.`, EXIT.usage);
  }
}

/** Undefined if the command failed before it connected. */
export function connectionUsedBy(command: Command): Connection | undefined {
  return connections.get(command);
}

export function connectionOf(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Connection {
  const server = serverOf(flags, env);
  return { ...server, ...keyFor(server, flags, env) };
}

export function serverOf(flags: ConnectionFlags, env: NodeJS.ProcessEnv): Pick<Connection, "url" | "workspace"> {
  const url = flags.server?.trim() || variable("HOOKHOLD_URL", env) || lastLoginUrl(flags, env) || localUrl(env);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    const name = flags.server ? "--server" : "HOOKHOLD_URL";
    throw new CliError(`${name} must be a whole URL, such as http://${DEFAULT_LISTEN}.`, EXIT.usage);
  }
  const workspace = flags.workspace?.trim() || variable("HOOKHOLD_WORKSPACE", env) || undefined;
  return { url, workspace };
}

/** Advice for an error that comes from the URL, the key or the workspace, and not from the command's input. */
export function adviceOn(error: HookholdError, { keyOrigin, workspace }: Connection): string | undefined {
  const checkUrl = "set HOOKHOLD_URL or --server to the address that `hookhold serve` prints for the API";
  if (error.status === 0) return `Start the server with \`hookhold serve\`, or ${checkUrl}.`;
  if (isWrongAddress(error)) {
    return `Check that the server is running and is this version, and ${checkUrl}. A proxy in front must pass this path on to that address.`;
  }
  if (error.status === 401 && keyOrigin === LOGIN) return `Run ${LOGIN} again.`;
  if (error.status === 401) return `The key came from ${keyOrigin}. Set HOOKHOLD_API_KEY to a key of this server.`;
  if (error.status === 403) return `The key came from ${keyOrigin}. \`hookhold keys whoami\` shows its scopes.`;
  if (workspace && error.message === "There is no such workspace.") {
    return `"${workspace}" came from --workspace or HOOKHOLD_WORKSPACE. Only the admin key can choose a workspace.`;
  }
  return undefined;
}

/** Something answered, but Hookhold's API is not there. */
export function isWrongAddress({ code, message }: HookholdError): boolean {
  return code === "unexpected_response" || /no such path|does not serve that path/.test(message);
}

/**
 * The last login is the default only where nothing points to a server on this machine. Otherwise a command that was
 * meant for a local trial would change the team's server.
 */
function lastLoginUrl({ dataDir }: ConnectionFlags, env: NodeJS.ProcessEnv): string | undefined {
  const local = ["API_KEY", "ADMIN_KEY", "LISTEN", "ADMIN_LISTEN", "DATA_DIR"];
  if (dataDir || local.some((name) => variable(`HOOKHOLD_${name}`, env))) return undefined;
  return existsSync(dataDirOf(undefined, env)) ? undefined : readLogins(env)[0]?.url;
}

/** Where a server started with this environment would serve its API. */
function localUrl(env: NodeJS.ProcessEnv): string {
  const address = variable("HOOKHOLD_ADMIN_LISTEN", env) || variable("HOOKHOLD_LISTEN", env) || DEFAULT_LISTEN;
  return `http://${address.replace(/^(0\.0\.0\.0:|:)?(?=\d+$)/, "127.0.0.1:").replace("[::]", "[::1]")}`;
}

function keyFor(
  server: Pick<Connection, "url" | "workspace">,
  flags: ConnectionFlags,
  env: NodeJS.ProcessEnv,
): Pick<Connection, "apiKey" | "keyOrigin"> {
  const apiKey = variable("HOOKHOLD_API_KEY", env);
  if (apiKey) return { apiKey, keyOrigin: "HOOKHOLD_API_KEY" };
  const login = readLogins(env).find((one) => isLoginTo(one, server.url, server.workspace));
  if (login && !flags.dataDir) return { apiKey: login.key, keyOrigin: LOGIN };
  const url = new URL(server.url);
  if (!/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) {
    const message = `Set HOOKHOLD_API_KEY to a key of ${url.origin}, or run ${LOGIN}. The local admin key is sent only to this machine.`;
    throw new CliError(message, EXIT.denied);
  }
  const adminKey = variable("HOOKHOLD_ADMIN_KEY", env);
  if (adminKey) return { apiKey: adminKey, keyOrigin: "HOOKHOLD_ADMIN_KEY" };
  const path = resolve(dataDirOf(flags.dataDir, env), ADMIN_KEY_FILE);
  try {
    return { apiKey: readFileSync(path, "utf8").trim(), keyOrigin: path };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new CliError(
      `There is no API key: ${path} ${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}.\n` +
        "Set HOOKHOLD_API_KEY, or pass --data-dir, or run this where `hookhold serve` runs.",
      EXIT.denied,
    );
  }
}
