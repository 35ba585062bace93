import type { Admission, Admitted, Candidate, Decision } from "../model/admission.ts";
import type { EventId, SourceId } from "../model/ids.ts";
import { latestJumpAhead } from "../runtime/clock-jump.ts";
import { announceAwaited, awaitedOf } from "./awaited.ts";
import { decide, examine } from "./decide.ts";
import type { AdmitDeps } from "./dependencies.ts";
import type { Findings } from "./examine.ts";
import { routingOf } from "./route.ts";

/** Events of one source, in order, with what was decided about each under one version of the settings. */
export interface Decided extends Pick<Admission, "sourceId" | "settingsVersion" | "decisions"> {
  candidates: Candidate[];
  startedAt: number;
}

/**
 * A batch of costly bodies is cut short after this long, so that its progress is committed and a shutdown is not
 * delayed.
 */
const MAX_BATCH_MS = 250;

/**
 * Examines the candidates and decides what becomes of each. With `mayStopEarly`, the result may cover only the first
 * few.
 */
export async function decideAll(
  deps: AdmitDeps,
  sourceId: SourceId,
  candidates: Candidate[],
  { mayStopEarly = false } = {},
): Promise<Decided> {
  const { catalog } = deps;
  const startedAt = deps.clock.now();
  if (!catalog.get("source", sourceId)) await catalog.refresh();
  const settingsVersion = catalog.version;
  const source = catalog.require("source", sourceId);
  const routing = routingOf(catalog, sourceId);
  const deadline = performance.now() + MAX_BATCH_MS;
  const started: Promise<Findings>[] = [];
  for (const candidate of candidates) {
    const { isCostly, findings } = examine(deps, source, routing, candidate);
    started.push(findings);
    if (!isCostly) continue;
    // Costly bodies are decoded one at a time, so that the batch can stop at its deadline. Cheap ones run together.
    await findings;
    if (mayStopEarly && performance.now() > deadline) break;
  }
  const decisions = (await Promise.all(started)).map((findings, at) => {
    const candidate = candidates[at] as Candidate;
    const decision = decide(deps, source, routing, candidate, findings);
    // The sender of an event that is verified again was answered long ago.
    const awaited = candidate.earlierFailures ? undefined : awaitedOf(catalog, source, findings, decision);
    return awaited ? { ...decision, awaited } : decision;
  });
  return { sourceId, settingsVersion, startedAt, decisions, candidates: candidates.slice(0, decisions.length) };
}

/**
 * Commits a batch. The store refuses decisions made under settings that have changed since, and the batch is then
 * decided again. So a route that the API has confirmed is never missed, on any node.
 */
export async function commitDecided(deps: AdmitDeps, first: Decided, from: Admission["from"]): Promise<Admitted> {
  const { catalog, store, clock, signals } = deps;
  const { sourceId, candidates } = first;
  let { settingsVersion, decisions } = first;
  const reported = new Set<EventId>();
  for (;;) {
    // The alert is reported before the commit. If it failed afterwards, no retry of the batch would report it.
    for (const decision of decisions) {
      if (!isQuarantine(decision) || reported.has(decision.id)) continue;
      await reportQuarantined(deps, sourceId, decision.id);
      reported.add(decision.id);
    }
    const clockJump = latestJumpAhead(clock);
    const result = await store.intake.admit({
      sourceId,
      settingsVersion,
      from,
      decisions,
      now: clock.now(),
      clockJump,
    });
    if (result !== "stale") {
      if (result.accepted > 0) signals.emit("accepted", sourceId);
      announceAwaited(deps, sourceId, decisions, result);
      const batch = { sourceId, startedAt: first.startedAt, candidates, decisions };
      deps.meter.admitted(batch, result);
      deps.tracer?.admitted(batch, result);
      return result;
    }
    await catalog.refresh();
    ({ settingsVersion, decisions } = await decideAll(deps, sourceId, candidates));
  }
}

function isQuarantine({ verificationState, failures }: Decision): boolean {
  return verificationState === "failed" && failures?.at(-1)?.reason === "quarantined";
}

async function reportQuarantined({ catalog, store, clock }: AdmitDeps, sourceId: SourceId, id: EventId): Promise<void> {
  await store.incidents.report({
    workspaceId: catalog.require("source", sourceId).workspaceId,
    kind: "event_quarantined",
    subjectId: sourceId,
    count: 1,
    detail: `Decoding the body of event ${id} crashed or hung twice.`,
    at: clock.now(),
  });
}
