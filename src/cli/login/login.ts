import { spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { Command } from "commander";
import { createClient } from "../../client/index.ts";
import { Transport } from "../../client/transport.ts";
import { type ConnectionFlags, serverOf } from "../connection.ts";
import { variable } from "../environment.ts";
import { CliError, EXIT } from "../errors.ts";
import { examples } from "../help.ts";
import { note, print, printJson } from "../terminal/output.ts";
import { awaitCallback } from "./callback.ts";
import { revoke } from "./logout.ts";
import { isLoginTo, readLogins, saveLogins, serverUrlOf } from "./saved.ts";

interface Flags extends ConnectionFlags {
  browser: boolean;
  port?: string;
  json?: boolean;
}

export function loginCommand(): Command {
  const command = new Command("login")
    .summary("Sign in through the browser, and save a personal key")
    .description(
      "Sign in through the server's single sign-on, and save a personal key that has your role for 7 days. " +
        "Other commands then use that server and key.",
    )
    .argument("[url]", "The server's URL. By default, that of --server, HOOKHOLD_URL or the last login.")
    .option("--server <url>", "The server's URL [HOOKHOLD_URL]")
    .option("--workspace <name>", "The workspace, if you are a member of several [HOOKHOLD_WORKSPACE]")
    .option("--no-browser", "Only print the link.")
    .option("--port <n>", "The loopback port that the browser returns to, as for an SSH tunnel.")
    .option("--json", "Print JSON.")
    .addHelpText("after", examples("hookhold login https://hooks.example.com"));
  return command.action((url?: string) => {
    const flags = command.optsWithGlobals<Flags>();
    return login({ ...flags, server: url ?? flags.server });
  });
}

async function login(flags: Flags): Promise<void> {
  const { port = "0" } = flags;
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new CliError("--port: expected 1 to 65535", EXIT.usage);
  const server = serverOf(flags, process.env);
  const url = await dashboardUrlOf(serverUrlOf(server.url));
  const transport = new Transport({ url });

  const [state, verifier] = [randomBytes(16).toString("hex"), randomBytes(32).toString("base64url")];
  const device = hostname().slice(0, 64) || "a laptop";
  const callback = await awaitCallback(state, Number(port));
  const challenge = hash("sha256", verifier, "base64url");
  const query = new URLSearchParams({ port: String(callback.port), state, challenge, device });
  const inWorkspace = server.workspace ? `/w/${encodeURIComponent(server.workspace)}` : "";
  const link = `${url}${inWorkspace}/sign-in/terminal?${query}`;
  note(`Open this link in a browser on this machine, and confirm the login:\n  ${link}`);
  if (flags.browser && process.stderr.isTTY) openBrowser(link);

  const redemption = { code: await callback.code, verifier, device };
  const { id, key } = (await transport.call("POST /sign-in/keys", redemption)) as { id: string; key: string };
  const who = await createClient({ url, apiKey: key }).keys.whoami();
  const workspace = { id: who.workspace.id, name: who.workspace.name };
  const earlier = readLogins();
  const replaced = earlier.find((one) => isLoginTo(one, url, workspace.id));
  saveLogins([{ url, workspace, keyId: id, key }, ...earlier.filter((one) => one !== replaced)]);
  // If this fails, the old key still expires by itself.
  if (replaced) await revoke(replaced).catch(() => {});

  if (variable("HOOKHOLD_API_KEY")) note("HOOKHOLD_API_KEY is set, and is used in place of this login. Unset it.");
  else if (serverUrlOf(serverOf({}, process.env).url) !== url) note(`To use this login here, set HOOKHOLD_URL=${url}`);
  if (flags.json) return printJson(who);
  print(`Signed in to ${url} as ${who.name}, ${who.role} in the workspace ${workspace.name}, until ${who.expiresAt}.`);
}

/**
 * The code and the key go only to the dashboard's own server. Otherwise any server could name another's dashboard, and
 * redeem the code that the person confirms there.
 */
async function dashboardUrlOf(url: string): Promise<string> {
  const { signOn } = (await new Transport({ url }).call("GET /sign-in")) as { signOn: { dashboardUrl: string } | null };
  if (signOn && /^https?:\/\//.test(signOn.dashboardUrl) && URL.canParse(signOn.dashboardUrl)) {
    return serverUrlOf(signOn.dashboardUrl);
  }
  throw new CliError(`${url} has no single sign-on. Set HOOKHOLD_API_KEY to one of its keys.`, EXIT.denied);
}

/** The link holds no secret, so it may show in `ps`. It has been printed too, so a failure here needs no message. */
function openBrowser(link: string): void {
  const openers: Record<string, string[]> = { darwin: ["open"], win32: ["rundll32", "url.dll,FileProtocolHandler"] };
  const [program = "xdg-open", ...args] = openers[process.platform] ?? [];
  spawn(program, [...args, link], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
