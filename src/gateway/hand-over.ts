import type { Deliverer } from "../deliver/deliverer.ts";
import type { Admitted, Candidate } from "../model/admission.ts";
import { DUE_AT_ONCE } from "../model/delivery.ts";
import type { DueDelivery } from "../model/due-delivery.ts";
import type { DestinationId, SourceId } from "../model/ids.ts";
import { getOrCreate } from "../runtime/collections.ts";

/**
 * Gives the deliveries that admit has just committed to their lanes, in the form that a read of the store would return.
 * Resolves once none of them waits in a lane's memory, which gives admit its backpressure.
 */
export function handOver(
  deliverer: Deliverer,
  sourceId: SourceId,
  { deliveries }: Admitted,
  candidates: Candidate[],
): Promise<unknown> {
  const requests = new Map(candidates.map(({ request }) => [request.id, request]));
  const offers = new Map<DestinationId, DueDelivery[]>();
  for (const {
    id,
    eventId,
    destinationId,
    routeId,
    position,
    orderKey,
    priority,
    notBefore,
    timing,
    verificationState,
    eventType,
  } of deliveries) {
    const request = requests.get(eventId);
    getOrCreate(offers, destinationId, () => []).push({
      delivery: {
        id,
        eventId,
        sourceId,
        routeId,
        status: "queued",
        position,
        orderKey,
        priority,
        notBefore,
        scheduledAt: DUE_AT_ONCE,
        pullAfter: null,
        step: 0,
        cycle: 0,
        attemptCount: 0,
        reference: null,
      },
      timing: timing ? JSON.parse(timing) : undefined,
      verificationState,
      eventType,
      sizeBytes: request?.body.length ?? 0,
      settingsVersion: 0,
      request,
    });
  }
  return Promise.all([...offers].map(([destinationId, dues]) => deliverer.offer(destinationId, dues)));
}
