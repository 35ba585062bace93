import type { WorkspaceId } from "../model/ids.ts";
import type { SpanIds } from "./trace-context.ts";

/** A span that has ended. It holds only ids, names, numbers and words of Hookhold's own. */
export interface Span extends SpanIds {
  workspaceId: WorkspaceId;
  name: "capture" | "admit" | "attempt";
  parentSpanId?: string;
  startedAt: number;
  durationMs: number;
  attributes: Record<string, string | number>;
  /** Set if the stage failed. */
  errorType?: string;
  link?: SpanIds;
}
