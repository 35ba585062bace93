import type { DeliveryId, DestinationId, EventId, RouteId, SourceId, WorkspaceId } from "./ids.ts";
import type { SkipReason } from "./skip-reasons.ts";

export const DELIVERY_STATUSES = [
  "queued",
  "retrying",
  "delivered",
  "dead",
  "blocked",
  "cancelled",
  "skipped",
] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

export const OPEN_STATUSES = ["queued", "retrying"] as const satisfies DeliveryStatus[];

export function isOpen(status: DeliveryStatus): status is "queued" | "retrying" {
  return status === "queued" || status === "retrying";
}

/**
 * Whether the delivery is finished for good, unless it is replayed. A `dead` or `blocked` delivery is not settled: it
 * still holds its place in a FIFO line.
 */
export function isSettled(status: DeliveryStatus): status is "delivered" | "cancelled" | "skipped" {
  return status === "delivered" || status === "cancelled" || status === "skipped";
}

/** A decision not to send a delivery. */
export interface Skip {
  skipReason: SkipReason;
  supersededBy?: EventId;
}

/** The due time of a first attempt that need not wait. It is an instant in 1970, so no clock step can delay it. */
export const DUE_AT_ONCE = 0;

/**
 * Among first attempts that are due, the lower number goes first. Bulk work therefore never delays live events.
 * `awaited` also tells the lane that a sender may be waiting for the answer.
 */
export const PRIORITY = { awaited: -1, live: 0, bulk: 1 } as const;
export type Priority = (typeof PRIORITY)[keyof typeof PRIORITY];

/**
 * The FIFO line of the deliveries that were open when the destination's ordering changed. Their keys under the new
 * setting are unknown, so they are sent one at a time, before any other line.
 */
export const BACKLOG_LINE = "*";

export interface Delivery {
  id: DeliveryId;
  workspaceId: WorkspaceId;
  eventId: EventId;
  sourceId: SourceId;
  destinationId: DestinationId;
  /**
   * The route that queued the current cycle. The id stays when that route is deleted, and a route that is later made
   * between the same source and destination is a different route, until a replay moves the delivery to it.
   * Null only for a delivery of format 1 that was not open at the upgrade, or whose route had been deleted by then.
   */
  routeId: RouteId | null;
  status: DeliveryStatus;
  /** The delivery's place in the order in which its destination's deliveries were queued. */
  position: number;
  /** The delivery's FIFO line, until the delivery is settled. Null under best-effort ordering. */
  orderKey: string | null;
  /** Orders first attempts only, so it returns to `live` when the delivery leaves `queued`. */
  priority: Priority;
  /** The first attempt of this cycle does not start before this time. Null once the delivery leaves `queued`. */
  notBefore: number | null;
  /**
   * When the lane may attempt the delivery, and the key of the index that the lane reads. It derives from `notBefore`
   * and `scheduledAt`. Null while the delivery waits behind a FIFO head, and once it is no longer open.
   */
  dueAt: number | null;
  /** When the retry schedule calls for the next attempt. An earlier attempt, such as a probe, uses up no retry. */
  scheduledAt: number;
  /** The earliest time to which a recovery or a probe may bring the retry forward. Null once a recovery has done so. */
  pullAfter: number | null;
  /** How many waits of the retry schedule this cycle has used. */
  step: number;
  /** 0 for the original delivery, and one more for each replay. */
  cycle: number;
  attemptCount: number;
  /** Replaces the id in the `webhook-id` header, after a replay has asked for a new one. */
  reference: string | null;
  lastStatusCode: number | null;
  lastError: string | null;
  updatedAt: number;
  /**
   * Set when retention keeps an old event for this delivery. The flag lets retention find the event again once the
   * delivery is settled.
   */
  holdsEvent?: 1 | null;
  /** Set while the status is `skipped`. */
  skipReason?: SkipReason | null;
  /** The event that made this delivery `superseded` or `stale`. */
  supersededBy?: EventId | null;
  /** A `DeliveryTiming` as JSON. Null unless its route or its provider limits when it is sent. */
  timing?: string | null;
}

export type ShapedBy = "redact" | "transform" | "redact transform";

export interface Attempt {
  deliveryId: DeliveryId;
  number: number;
  cycle: number;
  startedAt: number;
  durationMs: number;
  statusCode: number | null;
  error: string | null;
  /** The route's settings that made what the attempt sent. */
  shapedBy?: ShapedBy | null;
}

/** When an open delivery is due, unless a FIFO head blocks it. `DUE_TIME` in queries/deliveries/fifo.ts is the same in SQL. */
export function dueTimeOf({ notBefore, scheduledAt }: Pick<Delivery, "notBefore" | "scheduledAt">): number {
  return notBefore ?? scheduledAt;
}

export function webhookIdOf(delivery: Pick<Delivery, "id" | "reference">): string {
  return `msg_${delivery.reference ?? delivery.id}`;
}

export interface DeliveryFilter {
  workspaceId: WorkspaceId;
  statuses: readonly DeliveryStatus[];
  destinationId?: DestinationId;
  sourceId?: SourceId;
  sourceIds?: SourceId[];
  eventId?: EventId;
  /** Bounds on the event's `receivedAt`. */
  since?: number;
  until?: number;
}

export type NewDelivery = Pick<Delivery, "id" | "workspaceId" | "eventId" | "sourceId" | "destinationId">;

/** A retry or a delayed first attempt, whose wait may need correcting after a step of the clock. */
export type WaitingDelivery = Pick<Delivery, "id" | "updatedAt">;
