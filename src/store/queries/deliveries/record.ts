import type { Fence } from "../../../coordination/partition.ts";
import type { AttemptResult } from "../../../model/attempt-result.ts";
import { type Attempt, type Delivery, isOpen } from "../../../model/delivery.ts";
import { timeOfId } from "../../../model/ids.ts";
import { withoutQuotation } from "../../../model/quoted-in-errors.ts";
import { HOUR_MS } from "../../../runtime/time.ts";
import { batch, ROW_BYTES } from "../../query.ts";
import type { CapturedResponse } from "../../schema.ts";
import type { Session } from "../../session.ts";
import { lockLaneDeliveries } from "./lane-deliveries.ts";

export interface FencedResult extends AttemptResult {
  /** The fencing token of the lease under which the attempt was made. */
  fence?: Fence;
}

const RESPONSE_KEPT_MS = 72 * HOUR_MS;

/**
 * Records attempts, and returns for each whether its `next` step was applied to the delivery. The step is not applied
 * if the delivery was replayed or cancelled during the attempt. The query is idempotent, so a caller may retry it.
 * A result with an outdated fencing token comes from a node that has lost the lane, and is ignored.
 */
export const record = batch(
  async (session, results: FencedResult[]): Promise<boolean[]> => {
    const ids = results.map(({ attempt }) => attempt.deliveryId);
    const [changes, deliveries, isLatest] = await lockLaneDeliveries(session, ids, results);
    const erased = await erasedAmong(session, results, deliveries);
    const attempts: Attempt[] = [];
    const responses: CapturedResponse[] = [];

    const applied = results.map(({ destinationId, attempt, next, responseBody, downSince, fence }) => {
      const { deliveryId, number } = attempt;
      const delivery = deliveries.get(deliveryId);
      if (!delivery || !isLatest(fence) || number <= delivery.attemptCount) return false;
      const endedAt = attempt.startedAt + attempt.durationMs;
      if (erased.has(delivery.eventId)) attempt.error = withoutQuotation(attempt.error);
      attempts.push(attempt);
      if (responseBody && !erased.has(delivery.eventId)) {
        responses.push({ deliveryId, number, expiresAt: endedAt + RESPONSE_KEPT_MS, body: responseBody });
      }
      delivery.attemptCount = number;
      delivery.lastStatusCode = attempt.statusCode;
      delivery.lastError = attempt.error;
      changes.touch(delivery, endedAt);

      const state = changes.stateOf(destinationId);
      if (next.status === "delivered") Object.assign(state, { lastSuccessAt: endedAt, failingSince: null });
      else Object.assign(state, { lastFailureAt: endedAt, lastError: attempt.error });
      if (next.status !== "delivered" && delivery.status === "queued") state.failingSince ??= endedAt;
      // Recording only marks a destination as down. `pullForward` marks it as up, once its retries have been moved.
      state.downSince ??= downSince ?? null;
      const sums = changes.tally.workOf(delivery.workspaceId, destinationId, endedAt);
      sums.attempts++;
      sums.attemptDurationMs += attempt.durationMs;

      // A newer event may have skipped the delivery during this attempt. If it arrived, `skipped` would be untrue.
      const hasArrived = delivery.status === "skipped" && next.status === "delivered";
      if (delivery.cycle !== attempt.cycle || !(isOpen(delivery.status) || hasArrived)) return false;
      if (next.status === "retrying") {
        delivery.step = next.step;
        delivery.scheduledAt = next.scheduledAt;
        delivery.pullAfter = next.pullAfter;
      } else sums[next.status]++;
      // A replay's age says nothing about how fast events get through.
      if (next.status === "delivered" && delivery.cycle > 0) sums.deliveredInReplay++;
      else if (next.status === "delivered") sums.deliveryLatencyMs += Math.max(0, endedAt - timeOfId(delivery.eventId));
      changes.setStatus(delivery, next.status, endedAt);
      return true;
    });

    await session.insert("attempts", attempts);
    await session.insert("responses", responses);
    await changes.save();
    return applied;
  },
  ({ responseBody }) => ROW_BYTES + (responseBody?.length ?? 0),
  ({ destinationId }) => ({ ownerId: destinationId }),
);

/** The erased events among these results. A receiver's answer may quote its event, so it must not outlive erasure. */
async function erasedAmong(
  session: Session,
  results: AttemptResult[],
  deliveries: Map<string, Delivery>,
): Promise<Set<string>> {
  const withBody = results.filter(
    ({ responseBody, attempt }) => responseBody || attempt.error !== withoutQuotation(attempt.error),
  );
  const eventIds = withBody.flatMap(({ attempt }) => deliveries.get(attempt.deliveryId)?.eventId ?? []);
  const events = await session.get("events", eventIds, ["erasedAt"]);
  return new Set(eventIds.filter((id) => events.get(id)?.erasedAt !== null));
}
