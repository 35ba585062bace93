// What the pipeline reports of its work, for metrics and traces. Every method is synchronous, and does no I/O.
import type { Admitted, Candidate, Decision } from "./admission.ts";
import type { AttemptResult } from "./attempt-result.ts";
import type { DueDelivery } from "./due-delivery.ts";
import type { StoredRequest } from "./event.ts";
import type { SourceId } from "./ids.ts";
import type { Outcome } from "./outcome.ts";
import type { Destination, Source } from "./settings.ts";

/** A batch of one source's events, as admit decided it. */
export interface AdmittedBatch {
  sourceId: SourceId;
  /** When admit began to examine the batch. */
  startedAt: number;
  candidates: Candidate[];
  decisions: Decision[];
}

/** Counts this node's work by source and destination. */
export interface Meter {
  /** `cause` is a `RefusalCause` of the capture stage, or `too_large`. */
  refused(source: Pick<Source, "id" | "workspaceId">, cause: string): void;
  admitted(batch: AdmittedBatch, result: Admitted): void;
  attempted(destination: Destination, due: DueDelivery, result: AttemptResult): void;
}

/** Records a span for each stage of an event. A node has a tracer only while tracing is on. */
export interface Tracer {
  captured(source: Source, request: StoredRequest, receivedAt: number): void;
  admitted(batch: AdmittedBatch, result: Admitted): void;
  /** Replaces the trace context in a message's flat list of headers with that of the delivery's next attempt. */
  propagate(due: DueDelivery, headers: string[]): void;
  attempted(destination: Destination, due: DueDelivery, result: AttemptResult & { outcome: Outcome }): void;
}

export interface Telemetry {
  meter: Meter;
  tracer?: Tracer;
}
