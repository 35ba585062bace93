// Single sign-on. The tab keeps its flow, and the address to return to, in its own storage while it visits the issuer.
// Neither travels in a URL, so a crafted link can neither sign the tab in nor send it to another site.
import { useQuery } from "@tanstack/react-query";
import { BASE_PATH, workspace } from "../api/address.ts";
import { request } from "../api/request.ts";
import { signIn } from "./actions.ts";

const PENDING = "hookhold-sign-on";

export interface SignOn {
  issuer: string;
  dashboardUrl: string;
}

/** Null if the server has no issuer, and undefined until it has said. */
export function useSignOn(): SignOn | null | undefined {
  const queryFn = (): Promise<unknown> => request("GET /sign-in");
  return (useQuery({ queryKey: ["sign-in"], queryFn }).data as { signOn: SignOn | null } | undefined)?.signOn;
}

export async function beginSignOn(): Promise<void> {
  const { url, flow } = (await request("POST /sign-in/flows")) as { url: string; flow: string };
  sessionStorage.setItem(PENDING, JSON.stringify({ flow, returnTo: location.href }));
  location.assign(url);
}

/** Signs in if the issuer has just sent the tab back. Returns an error message if that fails. */
export async function finishSignOn(): Promise<string | undefined> {
  if (location.pathname !== `${BASE_PATH}sign-in/callback`) return undefined;
  const callback = location.search;
  const { flow, returnTo = BASE_PATH } = JSON.parse(sessionStorage.getItem(PENDING) ?? "{}");
  sessionStorage.removeItem(PENDING);
  workspace.returnTo(returnTo);
  if (!flow) return "This sign-in was not started in this browser tab, or has been used already. Sign in again.";
  return signIn({ flow, callback }).then(
    () => undefined,
    (error: Error) => error.message,
  );
}
