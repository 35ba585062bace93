import type { DeliveryId, DestinationId, SourceId } from "./ids.ts";

/** A destination that has deliveries which are not settled, or that was still failing a short while ago. */
export interface Backlog extends Record<"queued" | "retrying" | "dead" | "blocked", number> {
  id: DestinationId;
  downSince: number | null;
  failingSince: number | null;
  oldestQueuedId: DeliveryId | null;
  oldestRetryingId: DeliveryId | null;
}

/** What is waiting or failing in the whole install, for the metrics by source and destination. */
export interface Problems {
  backlogs: Backlog[];
  /** The sources whose latest checked event failed verification. */
  failingSourceIds: SourceId[];
  /** The subjects of the open alerts. */
  alertedIds: string[];
}
