import type { Services } from "../catalog/services.ts";
import { digest } from "../model/digest.ts";
import type { FailedCheck, StoredRequest } from "../model/event.ts";
import { hopsOf, MAX_HOPS } from "../model/hops.ts";
import type { RequestView } from "../model/request.ts";
import { ingestUrlOf, type Source } from "../model/settings.ts";
import { viewOf } from "../model/stored-request.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../model/time.ts";
import type { Failure, Verdict } from "../model/verdict.ts";
import { eventTypeOf, inspect } from "../providers/index.ts";
import { messageOf } from "../runtime/log.ts";
import type { Decision } from "../store/queries/admit.ts";
import { check, verifyContext } from "./check.ts";
import { claimIdOf, dedupKeyOf } from "./dedup.ts";
import { route } from "./route.ts";

export interface Candidate {
  seq: number;
  receivedAt: number;
  request: StoredRequest;
  /** What capture found, where its answer needed the verdict. It holds only while the source is unchanged. */
  checked?: { source: Source; verdict: Verdict };
  /** Set when an event is verified again. */
  earlierFailures?: FailedCheck[];
}

const MAX_LABEL_LENGTH = 200;
const MAX_FAILURES_KEPT = 10;
/** A stranger's body is parsed for its event type only if that is cheap. */
const MAX_UNVERIFIED_PARSE_BYTES = 256 * 1024;
const FIRST_RECHECK_MS = 5 * SECOND_MS;
const RECHECK_FOR_MS = 3 * DAY_MS;

/** Verifies an event, derives its dedup key and routes it. It never rejects, so no event can stall its source. */
export async function decide(services: Services, source: Source, candidate: Candidate): Promise<Decision> {
  const { request, receivedAt, checked } = candidate;
  try {
    const masked = viewOf(request, services.maxBodyBytes);
    const original = services.credentials.reveal(request, masked);
    const captured = services.credentials.contextOf(request);
    const addresses = candidate.earlierFailures
      ? [
          captured,
          { ingestUrl: ingestUrlOf(services.publicUrl, source.token), publicUrl: source.publicUrl ?? undefined },
        ]
      : [captured];
    const verdict = await (checked?.source === source
      ? checked.verdict
      : check(source, original, captured.hadVerifier, () =>
          verifyContext(services, source, original, receivedAt, addresses),
        ));

    if (verdict.state === "failed") {
      const cheap = request.body.length <= MAX_UNVERIFIED_PARSE_BYTES && !masked.header("content-encoding");
      return block(services, candidate, verdict, cheap ? label(eventTypeOf(source.verifier, masked)) : null);
    }
    const decision = pass(services, source, candidate, verdict, { masked, original });
    if (candidate.earlierFailures) decision.remarked = services.credentials.markAgain(source, request, masked);
    return decision;
  } catch (error) {
    services.log.error({ eventId: request.id, cause: messageOf(error) }, "An event could not be checked");
    const hint = "Hookhold could not check this event. Its log has the cause.";
    return block(services, candidate, { state: "failed", reason: "verifier_error", hint }, null);
  }
}

function pass(
  { catalog, clock }: Services,
  source: Source,
  { request, receivedAt, earlierFailures }: Candidate,
  verdict: Exclude<Verdict, Failure>,
  { masked, original }: { masked: RequestView; original: RequestView },
): Decision {
  const decision: Decision = {
    id: request.id,
    receivedAt,
    verificationState: verdict.state,
    outcome: "accepted",
    eventType: label(eventTypeOf(source.verifier, masked)),
    dedupStrategy: "unique",
    dedupKey: null,
    deliveries: [],
    failures: earlierFailures,
  };
  const handshake = earlierFailures ? isHandshakeNow(source, masked, original) : request.handshake;
  // Under a verifier, only a handshake that is unsigned by nature goes unchecked.
  if (handshake || (source.verifier && verdict.state === "unattempted")) return { ...decision, outcome: "handshake" };
  if (hopsOf(masked) >= MAX_HOPS) return { ...decision, outcome: "blocked", loop: true };

  if (verdict.state !== "unattempted" && verdict.nonce) {
    // It is kept for as long as a failed copy could be re-verified.
    const keptMs = catalog.require("workspace", source.workspaceId).limits.retentionDays * DAY_MS;
    const id = digest(`${source.id} nonce ${verdict.nonce.value}`);
    const bodyHash = original.body.length > 0 ? digest(original.body) : `?${digest(original.query)}`;
    decision.nonce = { id, windowMs: verdict.nonce.windowMs, bodyHash, keptMs };
  }
  const dedup = dedupKeyOf(source, original);
  if (dedup) {
    decision.dedupStrategy = dedup.strategy;
    decision.dedupKey = label(dedup.key);
    decision.dedup = { id: claimIdOf(source.id, dedup), windowMs: source.dedup.windowSeconds * SECOND_MS };
  }
  return Object.assign(decision, route(catalog, source.id, decision, masked, clock.now()));
}

/** Capture may have judged it under the wrong provider. One whose body was sealed has none to deliver. */
function isHandshakeNow({ verifier }: Source, masked: RequestView, original: RequestView): boolean {
  return masked.body.length !== original.body.length || (verifier !== null && inspect(verifier, original).handshake);
}

function block({ clock }: Services, candidate: Candidate, failure: Failure, eventType: string | null): Decision {
  const { request, receivedAt, earlierFailures = [] } = candidate;
  const { reason, hint } = failure;
  const now = clock.now();
  const last = earlierFailures.at(-1);
  const failures =
    last?.reason === reason && last.hint === hint
      ? earlierFailures
      : [...earlierFailures, { reason, hint, checkedAt: now }];
  const ageMs = now - receivedAt;
  return {
    id: request.id,
    receivedAt,
    verificationState: "failed",
    outcome: "blocked",
    eventType,
    dedupStrategy: "unique",
    dedupKey: null,
    deliveries: [],
    failures: failures.length > MAX_FAILURES_KEPT ? failures.toSpliced(1, 1) : failures,
    // Waiting as long again as the event is old doubles each wait.
    verifyAgainAt:
      failure.transient && ageMs < RECHECK_FOR_MS
        ? now + Math.min(Math.max(ageMs, FIRST_RECHECK_MS), HOUR_MS)
        : undefined,
  };
}

/** A sender's text, made fit for a column: short, well-formed, and without NUL or other control characters. */
function label(text: string | null): string | null {
  return (
    text
      ?.slice(0, MAX_LABEL_LENGTH)
      .toWellFormed()
      .replace(/\p{Cc}/gu, "\ufffd") ?? null
  );
}
