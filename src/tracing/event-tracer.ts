import { randomUUID } from "node:crypto";
import type { Admitted } from "../model/admission.ts";
import type { AttemptResult } from "../model/attempt-result.ts";
import type { DueDelivery } from "../model/due-delivery.ts";
import type { StoredRequest } from "../model/event.ts";
import type { EventId, WorkspaceId } from "../model/ids.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Destination, Source } from "../model/settings.ts";
import type { AdmittedBatch, Tracer } from "../model/telemetry.ts";
import { passedVerification } from "../requests/verdict.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Span } from "./span.ts";
import type { SpanQueue } from "./span-queue.ts";
import {
  attemptSpanIdOf,
  captureSpanIdOf,
  isSampled,
  sendersSpanOf,
  setTraceContext,
  traceIdOf,
} from "./trace-context.ts";

interface Dependencies {
  catalog: Pick<Catalog, "require">;
  clock: Pick<Clock, "now">;
}

/**
 * Describes each stage of an event as a span. No attribute comes from a request, a URL or an error's text, because
 * any of those can hold a payload or a credential.
 */
export class EventTracer implements Tracer {
  readonly #deps: Dependencies;
  readonly #queue: SpanQueue;
  readonly #sampleRatio: number;

  constructor(deps: Dependencies, queue: SpanQueue, sampleRatio: number) {
    this.#deps = deps;
    this.#queue = queue;
    this.#sampleRatio = sampleRatio;
  }

  captured(source: Source, { id, body }: StoredRequest, receivedAt: number): void {
    if (!this.#records(id, source.workspaceId)) return;
    const attributes = this.#attributesOf(source, id);
    attributes["http.request.body.size"] = body.length;
    this.#queue.add({
      workspaceId: source.workspaceId,
      name: "capture",
      traceId: traceIdOf(id),
      spanId: captureSpanIdOf(id),
      startedAt: receivedAt,
      durationMs: Math.max(0, this.#deps.clock.now() - receivedAt),
      attributes,
    });
  }

  admitted({ sourceId, startedAt, candidates, decisions }: AdmittedBatch, result: Admitted): void {
    const source = this.#deps.catalog.require("source", sourceId);
    const durationMs = Math.max(0, this.#deps.clock.now() - startedAt);
    const overruled = new Map(result.overruled.map((event) => [event.id, event]));
    for (const [at, decision] of decisions.entries()) {
      const { id } = decision;
      if (!this.#records(id, source.workspaceId)) continue;
      const { outcome, verificationState } = overruled.get(id) ?? decision;
      const attributes = this.#attributesOf(source, id);
      attributes["hookhold.event.outcome"] = outcome;
      attributes["hookhold.event.verification_state"] = verificationState;
      // A link shows in the other trace too, so only an authenticated sender may name one.
      const headers = passedVerification(verificationState) ? candidates[at]?.request.headers : undefined;
      this.#queue.add({
        workspaceId: source.workspaceId,
        name: "admit",
        traceId: traceIdOf(id),
        // A re-verify admits an event again, and nothing refers to this span, so its id is random.
        spanId: captureSpanIdOf(randomUUID() as EventId),
        parentSpanId: captureSpanIdOf(id),
        startedAt,
        durationMs,
        attributes,
        errorType: verificationState === "failed" ? "verification_failed" : undefined,
        link: headers === undefined ? undefined : sendersSpanOf(headers),
      });
    }
  }

  propagate({ delivery: { id, eventId, attemptCount } }: DueDelivery, headers: string[]): void {
    const ids = { traceId: traceIdOf(eventId), spanId: attemptSpanIdOf(id, attemptCount + 1) };
    setTraceContext(headers, ids, isSampled(eventId, this.#sampleRatio));
  }

  attempted(destination: Destination, due: DueDelivery, result: AttemptResult & { outcome: Outcome }): void {
    const { id, eventId, sourceId } = due.delivery;
    if (!this.#records(eventId, destination.workspaceId)) return;
    const { attempt, next, outcome } = result;
    const attributes = this.#attributesOf(this.#deps.catalog.require("source", sourceId), eventId);
    attributes["hookhold.destination.id"] = destination.id;
    attributes["hookhold.destination.name"] = destination.name;
    attributes["hookhold.destination.type"] = destination.type;
    attributes["hookhold.delivery.id"] = id;
    attributes["hookhold.delivery.status"] = next.status;
    attributes["hookhold.attempt.number"] = attempt.number;
    if (attempt.cycle > 0) attributes["hookhold.replay.number"] = attempt.cycle;
    if (attempt.statusCode !== null) attributes["http.response.status_code"] = attempt.statusCode;
    this.#queue.add({
      workspaceId: destination.workspaceId,
      name: "attempt",
      traceId: traceIdOf(eventId),
      spanId: attemptSpanIdOf(id, attempt.number),
      parentSpanId: captureSpanIdOf(eventId),
      startedAt: attempt.startedAt,
      durationMs: attempt.durationMs,
      attributes,
      errorType: errorTypeOf(outcome),
    });
  }

  /** Asked before a span is built, so that a full queue costs the pipeline next to nothing. */
  #records(id: EventId, workspaceId: WorkspaceId): boolean {
    return isSampled(id, this.#sampleRatio) && this.#queue.admits(workspaceId);
  }

  #attributesOf(source: Source, eventId: EventId): Span["attributes"] {
    return {
      "hookhold.workspace.name": this.#deps.catalog.require("workspace", source.workspaceId).name,
      "hookhold.source.id": source.id,
      "hookhold.source.name": source.name,
      "hookhold.event.id": eventId,
    };
  }
}

function errorTypeOf(outcome: Outcome): string | undefined {
  if (outcome.status === "retry") return outcome.cause;
  return outcome.status === "dead" || outcome.status === "blocked" ? outcome.status : undefined;
}
