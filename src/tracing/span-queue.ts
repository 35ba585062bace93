import type { WorkspaceId } from "../model/ids.ts";
import type { Span } from "./span.ts";

/** A workspace may fill this share of what the other workspaces leave free, so that its flood drops only its own spans. */
const WORKSPACE_SHARE = 0.75;

/** The spans that wait for the collector, oldest first. When the queue is full, new spans are dropped. */
export class SpanQueue {
  /** How many spans have been given up on, for lack of room or because the collector refused them. */
  dropped = 0;
  exported = 0;
  onAdded: (length: number) => void = () => {};
  readonly #spans: Span[] = [];
  readonly #lengths = new Map<WorkspaceId, number>();
  readonly #maxSpans: number;

  constructor(maxSpans: number) {
    this.#maxSpans = maxSpans;
  }

  get length(): number {
    return this.#spans.length;
  }

  /** Whether the workspace may add a span. If it may not, the span is counted as dropped. */
  admits(workspaceId: WorkspaceId): boolean {
    const own = this.#lengths.get(workspaceId) ?? 0;
    if (own < WORKSPACE_SHARE * (this.#maxSpans - (this.#spans.length - own))) return true;
    this.dropped++;
    return false;
  }

  add(span: Span): void {
    this.#count(span, 1);
    this.onAdded(this.#spans.push(span));
  }

  /** The oldest spans. They stay in the queue, and count towards its bound, until they are removed. */
  peek(count: number): Span[] {
    return this.#spans.slice(0, count);
  }

  remove(count: number, fate: "exported" | "dropped"): void {
    for (const span of this.#spans.splice(0, count)) this.#count(span, -1);
    this[fate] += count;
  }

  #count({ workspaceId }: Span, change: number): void {
    this.#lengths.set(workspaceId, (this.#lengths.get(workspaceId) ?? 0) + change);
  }
}
