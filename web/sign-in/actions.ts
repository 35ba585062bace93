import { workspace } from "../api/address.ts";
import { request } from "../api/request.ts";
import { lastWorkspace, proof, signOutReason } from "../api/stored.ts";

export async function signIn(
  credential: { key: string } | { token: string } | { flow: string; callback: string },
  inWorkspace: string | null = null,
): Promise<void> {
  const answer = (await request("POST /sign-in", credential)) as { proof: string };
  lastWorkspace.set(inWorkspace);
  signOutReason.set(null);
  proof.set(answer.proof);
}

export async function signOut(): Promise<void> {
  await request("DELETE /sign-in");
  signOutReason.set("You have signed out.");
  proof.set(null);
  lastWorkspace.set(null);
  workspace.leave();
}

/** Signs in with the one-time link that the page was opened with, if any. Returns an error message if that fails. */
export async function signInFromLink(): Promise<string | undefined> {
  const link = new URLSearchParams(location.hash.slice(1));
  const token = link.get("token");
  if (!token) return undefined;
  workspace.leave();
  return signIn({ token }, link.get("workspace")).then(
    () => undefined,
    (error: Error) => error.message,
  );
}
