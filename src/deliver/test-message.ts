import { exportHeadOf, exportLineTask } from "../bodies/export-task.ts";
import type { DeliveryId, EventId, SourceId } from "../model/ids.ts";
import { newId } from "../model/ids.ts";
import type { Destination } from "../model/settings.ts";
import { asBuffer } from "../model/stored-request.ts";
import { RequestView } from "../requests/request.ts";
import { rfc3339 } from "../runtime/time.ts";
import { kindOf, sinkSettingsOf } from "../sinks/index.ts";
import type { Message } from "../sinks/sink.ts";
import type { AttemptDeps } from "./attempt.ts";
import { type Envelope, prepare } from "./prepare.ts";

const EVENT_TYPE = "hookhold.test";

/**
 * A sample that is built like a delivery of a verified event. Hookhold writes every byte of it, so signing it vouches
 * for nothing that a caller chose. It carries no provider's signature.
 */
export async function testMessageFor(
  { bodies, clock }: Pick<AttemptDeps, "bodies" | "clock">,
  destination: Destination,
  sourceId: SourceId,
): Promise<Message> {
  const now = clock.now();
  const { id: ownerId, workspaceId, signingSecret, retiredSigningSecrets } = destination;
  const kind = kindOf(destination);
  const body = Buffer.from(
    JSON.stringify({ type: EVENT_TYPE, test: true, destinationId: ownerId, sentAt: rfc3339(now) }),
  );
  const headers = ["content-type", "application/json"];
  const request = new RequestView({ method: "POST", path: "", query: "", headers, body });
  const eventId = newId<EventId>(now);
  const verificationState = "verified";
  const envelope = prepare(request, {
    delivery: { id: newId<DeliveryId>(now), reference: null, eventId, sourceId, attemptCount: 0, cycle: 0 },
    verificationState,
    verifier: null,
    recipient: { signingSecret, retiredSigningSecrets, forwarding: kind.forwarding?.(sinkSettingsOf(destination)) },
    now,
  }) as Envelope;
  const message = {
    ...envelope,
    headers: [...envelope.headers, "x-relay-test", "true"],
    eventId,
    orderKey: null,
    body,
  };
  if (!kind.takesExportLines) return message;

  const head = exportHeadOf({
    id: eventId,
    sourceId,
    receivedAt: now,
    eventType: EVENT_TYPE,
    outcome: "accepted",
    verificationState,
  });
  const line = await bodies.run(exportLineTask, { workspaceId, ownerId, request }, { head: { ...head, test: true } });
  return { ...message, body: asBuffer(line) };
}
