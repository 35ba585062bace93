import { Command } from "commander";
import { createClient, HookholdError } from "../../client/index.ts";
import { type ConnectionFlags, serverOf } from "../connection.ts";
import { variable } from "../environment.ts";
import { print } from "../terminal/output.ts";
import { isLoginTo, type Login, readLogins, saveLogins } from "./saved.ts";

export function logoutCommand(): Command {
  const command = new Command("logout")
    .summary("Revoke the personal keys that login saved")
    .description("Revoke and forget the personal keys for the named server, or else for that of the last login.")
    .option("--server <url>", "The server's URL [HOOKHOLD_URL]")
    .option("--workspace <name>", "Only the login to this workspace [HOOKHOLD_WORKSPACE]")
    .option("--forget", "Forget a key even if its server cannot be reached. It then works until it expires.");
  return command.action(() => logout(command.optsWithGlobals()));
}

async function logout(flags: ConnectionFlags & { forget?: boolean }): Promise<void> {
  const server = flags.server ?? variable("HOOKHOLD_URL") ?? readLogins()[0]?.url;
  const { url, workspace } = serverOf({ ...flags, server }, process.env);
  const logins = readLogins().filter((login) => isLoginTo(login, url, workspace));
  if (logins.length === 0) print(`You are not signed in to ${url}.`);
  for (const login of logins) {
    const isRevoked = await revoke(login).then(
      () => true,
      (error) => (flags.forget ? false : Promise.reject(error)),
    );
    saveLogins(readLogins().filter(({ keyId }) => keyId !== login.keyId));
    const place = `the workspace ${login.workspace.name} at ${login.url}`;
    print(isRevoked ? `Signed out of ${place}.` : `Forgot the key for ${place}. It was not revoked.`);
  }
}

/** A key that the server refuses has ended already. */
export async function revoke({ url, key, keyId }: Login): Promise<void> {
  try {
    await createClient({ url, apiKey: key }).keys.revoke({ id: keyId });
  } catch (error) {
    if (!(error instanceof HookholdError && error.code === "unauthorized")) throw error;
  }
}
