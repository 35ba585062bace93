import type { ServerResponse } from "node:http";
import type { Candidate } from "../model/admission.ts";
import { HANDSHAKE_CODES, type StoredRequest } from "../model/event.ts";
import { type EventId, newId, type SourceId } from "../model/ids.ts";
import { ingestUrlOf, type Source } from "../model/settings.ts";
import { type Answer, answer, challengeFor, inspect, interactionOf, reply } from "../providers/index.ts";
import { type InboundRequest, RequestView } from "../requests/request.ts";
import { signedUrlsOf } from "../requests/signed-urls.ts";
import { passedVerification, type Verdict } from "../requests/verdict.ts";
import { waitMsOf } from "../responding/wait-rule.ts";
import { checkTask } from "../verify/check.ts";
import { acknowledgement, type Reply } from "./answers.ts";
import type { CaptureDeps } from "./dependencies.ts";
import { takeSuppliedSecret } from "./supplied-secret.ts";
import type { WaitingSenders } from "./waiting-senders.ts";

/**
 * Hands a stored event to the admit stage. Under backpressure it returns a promise that resolves when the sender may be
 * answered. Otherwise it returns undefined.
 */
export type OnCaptured = (sourceId: SourceId, candidate: Candidate) => Promise<void> | undefined;

export interface Arrival {
  source: Source;
  token: string;
  clientAddress: string;
  /** Absent for a test event, which has no sender to keep waiting. */
  response?: ServerResponse;
  /** Set if the request was verified before being stored, which happens when its source has reached a bound. */
  verdict?: Verdict;
}

/**
 * Stores a request and returns the answer for its sender. The answer is worked out after the commit, so nothing is
 * acknowledged unless it is on disk.
 */
export async function captureRequest(
  deps: CaptureDeps,
  { source, token, clientAddress, response, verdict: early }: Arrival,
  inbound: InboundRequest,
  onCaptured: OnCaptured,
  waitingSenders?: WaitingSenders,
): Promise<Reply> {
  const { store, credentials, bodies, clock, handlerAnswers } = deps;
  const startedAtMs = performance.now();
  const receivedAt = clock.now();
  const view = new RequestView(inbound, deps.maxBodyBytes);
  const input = { workspaceId: source.workspaceId, ownerId: source.id, request: view };
  const { verifier } = source;
  const { inspection, challenge, interaction } =
    verifier || source.handshake
      ? await bodies.glance(input, (cheap) => ({
          inspection: verifier ? inspect(verifier, cheap) : undefined,
          challenge: challengeFor(source, cheap),
          interaction: interactionOf(verifier, cheap),
        }))
      : {};
  const masked = credentials.maskCredentials(
    source,
    ingestUrlOf(deps.publicUrl, token),
    inbound,
    inspection?.carriesSecret ?? false,
  );
  const request: StoredRequest = {
    id: newId<EventId>(receivedAt),
    method: inbound.method,
    path: masked.path,
    query: masked.query,
    headers: masked.headers,
    clientAddress,
    handshake: HANDSHAKE_CODES[inspection?.handshake ? "provider" : (challenge?.kind ?? "none")],
    context: masked.context,
    credentials: masked.credentials,
    body: masked.body,
  };
  const waitMs = !response || inspection?.handshake || challenge ? undefined : waitMsOf(source, interaction);
  const result = waitMs === undefined ? undefined : handlerAnswers.expect(source.workspaceId, request.id);
  let providerAnswer: Answer | undefined;
  try {
    const seq = await store.intake.capture({
      workspaceId: source.workspaceId,
      sourceId: source.id,
      receivedAt,
      request,
    });
    deps.tracer?.captured(source, request, receivedAt);

    const candidate: Candidate = { seq, receivedAt, request, checked: early && { source, verdict: early } };
    try {
      const current = inspection?.carriesSecret ? await takeSuppliedSecret(deps, source.id, view.ifCheap()) : source;
      const { verifier } = current;
      if (verifier && (inspection?.needsVerdict || result)) {
        // A sender that is to wait is verified here too, so that forgeries take none of the slots for waiting.
        const fetch = deps.keyFetcher(deps.catalog.require("workspace", source.workspaceId).name);
        const urls = signedUrlsOf(view, [credentials.contextOf(request)]);
        const against = { verifier, hadVerifier: true, receivedAt, urls, dedup: current.dedup };
        const { verdict } = await bodies.run(checkTask, { ...input, fetch }, against);
        candidate.checked = { source: current, verdict };
        providerAnswer = await answer(verifier, view.ifCheap(), verdict, { receivedAt, urls, fetch });
      } else if (verifier) providerAnswer = reply(verifier, view.ifCheap());
    } finally {
      // The event is stored, so admit must get it even if working out the answer has failed.
      await onCaptured(source.id, candidate);
    }

    const mayWait = !verifier || passedVerification(candidate.checked?.verdict.state ?? "unattempted");
    if (result && response && waitMs && mayWait) {
      const requestBytes = inbound.body.length;
      const wait = { source, eventId: request.id, response, requestBytes, startedAtMs, waitMs, result };
      const relayed = await waitingSenders?.hold(wait);
      if (relayed) return relayed;
    }
  } finally {
    if (result) handlerAnswers.forget(request.id);
  }

  // A source's custom response replaces the usual acknowledgement, but never a handshake's answer or a refusal.
  if (providerAnswer && (inspection?.handshake || providerAnswer.status >= 300)) return providerAnswer;
  if (challenge) return challenge.answer;
  if (!source.response) return providerAnswer ?? acknowledgement(request.id);
  const { status, contentType, body } = source.response;
  return { status, headers: { "content-type": contentType }, body };
}
