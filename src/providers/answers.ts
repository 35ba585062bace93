import type { Verifier } from "../model/verifier.ts";
import type { RequestView } from "../requests/request.ts";
import type { Verdict } from "../requests/verdict.ts";
import { emptyAnswer, textAnswer } from "./kit/replies.ts";
import type { Answer, Handshake, Interaction, Provider, VerifyContext } from "./provider.ts";
import { findProvider, tryOrUndefined } from "./registry.ts";

export interface Inspection {
  handshake: boolean;
  /** The request holds a secret, so it must be sealed whole. */
  carriesSecret: boolean;
  /** The response depends on the verdict, so the request must be verified before it is answered. */
  needsVerdict: boolean;
}

/** The largest body that can be a handshake. Handshakes are detected before the request is stored, so this is small. */
export const MAX_HANDSHAKE_BYTES = 64 * 1024;

/** What capture must know before it stores a request. */
export function inspect(verifier: Verifier, request: RequestView): Inspection {
  const provider = findProvider(verifier.provider);
  const handshake = provider && handshakeIn(provider, verifier, request);
  return {
    handshake: handshake !== undefined,
    carriesSecret: Boolean(handshake?.carriesSecret || handshake?.suppliedSecret),
    needsVerdict: handshake !== undefined || (provider !== undefined && demandsVerdict(provider, request)),
  };
}

/** The response that the provider requires, or undefined if the default one will do. Never throws or rejects. */
export function answer(
  verifier: Verifier,
  request: RequestView,
  verdict: Verdict | undefined,
  context: VerifyContext,
): Answer | undefined | Promise<Answer | undefined> {
  const provider = findProvider(verifier.provider);
  if (!provider) return undefined;
  const passed = verdict?.state === "verified" || verdict?.state === "authenticated";
  const handshake = handshakeIn(provider, verifier, request);
  if (!handshake)
    return !passed && demandsVerdict(provider, request) ? refusal(verdict, 401) : reply(verifier, request);
  if (isSigned(handshake, request)) {
    if (!passed) return refusal(verdict, 401);
  } else if (verdict?.state !== "unattempted") return refusal(verdict, 403);

  const unanswered = textAnswer("The handshake could not be completed.", 502);
  const response = tryOrUndefined(() => handshake.respond(verifier, request, context)) ?? unanswered;
  return response instanceof Promise ? response.catch(() => unanswered) : response;
}

/** The provider's own form of acknowledgement, for a request whose response does not depend on the verdict. */
export function reply(verifier: Verifier, request: RequestView): Answer | undefined {
  return tryOrUndefined(() => findProvider(verifier.provider)?.reply?.answer(request));
}

/** The kind of interactive request that this is, if it is one. Callers must rule out handshakes first. */
export function interactionOf(verifier: Verifier | null, request: RequestView): Interaction | undefined {
  const interactions = verifier ? findProvider(verifier.provider)?.interactions : undefined;
  return interactions?.find(({ matches }) => tryOrUndefined(() => matches(request)));
}

export function hasInteractions(verifier: Verifier | null): boolean {
  return verifier !== null && findProvider(verifier.provider)?.interactions !== undefined;
}

/** The secret that a handshake offers. Callers must save it only in a set-up window, and never replace a secret. */
export function suppliedSecret(verifier: Verifier, request: RequestView): string | undefined {
  const provider = findProvider(verifier.provider);
  return (
    provider && (tryOrUndefined(() => handshakeIn(provider, verifier, request)?.suppliedSecret?.(request)) || undefined)
  );
}

export function handshakeIn({ handshake }: Provider, verifier: Verifier, request: RequestView): Handshake | undefined {
  if (!handshake || request.body.length > MAX_HANDSHAKE_BYTES) return undefined;
  return tryOrUndefined(() => handshake.matches(request, verifier)) ? handshake : undefined;
}

export function isSigned({ signed }: Handshake, request: RequestView): boolean {
  return typeof signed === "boolean" ? signed : (tryOrUndefined(() => signed(request)) ?? true);
}

function demandsVerdict({ demandsVerdict: rule }: Provider, request: RequestView): boolean {
  return typeof rule === "function" ? (tryOrUndefined(() => rule(request)) ?? true) : rule === true;
}

/** The response to a failed check. It has no body: some providers forbid one, and hints are not meant for senders. */
function refusal(verdict: Verdict | undefined, status: number): Answer {
  const transient = verdict?.state === "failed" && verdict.transient;
  return transient ? emptyAnswer(503, { "retry-after": "30" }) : emptyAnswer(status);
}
