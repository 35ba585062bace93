// The dashboard calls the API through the typed client's transport. This file adds what is particular to a browser:
// the cookie sign-in, the tab's workspace, and error messages that suit a screen.
import { ENDPOINTS, type Endpoint } from "../../src/client/endpoints.ts";
import { HookholdError } from "../../src/client/errors.ts";
import { type Input as AnyInput, Transport } from "../../src/client/transport.ts";
import { DAY_MS } from "../../src/runtime/time.ts";
import { BASE_PATH, workspace } from "./address.ts";
import { ignoreDoubleClick } from "./double-click.ts";
import type { Input, Name, Output } from "./operations.ts";
import { lastWorkspace, proof, signOutReason } from "./stored.ts";

const NO_ANSWER = new Error("Hookhold did not answer. Check that it is running, and that you are online.");

const fetchSignedIn: typeof fetch = (url, init) => {
  const headers = new Headers(init?.headers);
  headers.set("x-hookhold-proof", proof.get() ?? "none");
  headers.set("x-hookhold-workspace", workspace.get() ?? lastWorkspace.get() ?? "");
  // A browser hides a manual redirect's status and location from the page, so let it follow redirects.
  return fetch(url, { ...init, headers, redirect: "follow" }).catch(() => Promise.reject(NO_ANSWER));
};

/** The timeout is in effect off. A spinner shows that a call is slow, and the user decides when to give up. */
const newTransport = (): Transport =>
  new Transport({ url: BASE_PATH.replace(/\/$/, ""), timeoutMs: DAY_MS, fetch: fetchSignedIn });

// A transport remembers the idempotency keys of lost responses, which must not outlive their sign-in or workspace.
let transport = newTransport();
for (const { subscribe } of [proof, workspace]) {
  subscribe(() => {
    transport = newTransport();
  });
}

/** Calls an endpoint directly. Use `call` for operations: this is for signing in and out. */
export async function request(endpoint: Endpoint, input?: AnyInput, signal?: AbortSignal): Promise<unknown> {
  try {
    return await transport.call(endpoint, input, { signal });
  } catch (error) {
    throw error instanceof HookholdError ? withScreenMessage(error) : error;
  }
}

/** Runs an operation, and signs every tab out if the server says that the sign-in has ended. */
export async function call<N extends Name>(name: N, input: Input<N>, signal?: AbortSignal): Promise<Output<N>> {
  const [noun, verb] = name.split(".") as [keyof typeof ENDPOINTS, string];
  const endpoint = (ENDPOINTS[noun] as Record<string, Endpoint>)[verb] as Endpoint;
  const sentProof = proof.get();
  const send = (): Promise<unknown> => request(endpoint, input as AnyInput, signal);
  const isChange = !endpoint.startsWith("GET") && name !== "routes.preview" && (input as AnyInput).dryRun !== true;
  try {
    const id = JSON.stringify([sentProof, workspace.get(), name, input]);
    return (await (isChange ? ignoreDoubleClick(id, send) : send())) as Output<N>;
  } catch (error) {
    // If the proof has changed meanwhile, the 401 is about an earlier sign-in.
    if (error instanceof HookholdError && error.status === 401 && sentProof !== null && proof.get() === sentProof) {
      signOutReason.set(error.message);
      proof.set(null);
    }
    throw error;
  }
}

/** Replaces the client's own messages, which name a server URL. Messages from the server are kept. */
function withScreenMessage(error: HookholdError): HookholdError {
  if (error.cause === NO_ANSWER) return new HookholdError(NO_ANSWER.message, error);
  if (error.status < 300) return new HookholdError("Hookhold's answer was cut off. Try again.", error);
  // A proxy in front of Hookhold may have answered with an error page of its own.
  if (error.code === "unexpected_response") return new HookholdError(`The server answered ${error.status}.`, error);
  return error;
}
