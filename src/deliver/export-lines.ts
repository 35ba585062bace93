// For a kind of destination that archives events: turns each message's body into the event's line of an export.
import type { Bodies } from "../bodies/bodies.ts";
import { exportHeadOf, exportLineTask } from "../bodies/export-task.ts";
import { PoisonBodyError } from "../bodies/task.ts";
import type { DueDelivery, OutboundRequest } from "../model/due-delivery.ts";
import type { StoredEvent } from "../model/event.ts";
import type { EventId } from "../model/ids.ts";
import type { Destination } from "../model/settings.ts";
import { asBuffer, viewOf } from "../model/stored-request.ts";
import type { Message } from "../sinks/sink.ts";

/** A line holds the decompressed body, so the batch's size on the wire does not bound the size of its lines. */
const MAX_LINES_BYTES = 32 * 1024 * 1024;

export type ReadEvents = (ids: EventId[]) => Promise<Map<string, StoredEvent>>;

/** Returns how many of the attempts fit in one batch. The others must be left for a later batch. */
export async function replaceBodiesWithLines(
  { bodies, maxBodyBytes }: { bodies: Pick<Bodies, "run">; maxBodyBytes: number },
  { id: ownerId, workspaceId }: Destination,
  attempts: { due: DueDelivery; message: Message | undefined }[],
  readEvents: ReadEvents,
): Promise<number> {
  const events = await readEvents(attempts.map(({ due }) => due.delivery.eventId));
  let bytes = 0;
  for (const [at, { due, message }] of attempts.entries()) {
    if (!message) continue;
    const event = events.get(message.eventId);
    if (!event || bytes >= MAX_LINES_BYTES) return at;
    const request = viewOf(requestOf(due.request as OutboundRequest, message), maxBodyBytes);
    const work = { workspaceId, ownerId, request, tryKey: `${due.delivery.id} ${due.delivery.cycle} line` };
    const args = { head: exportHeadOf(event) };
    try {
      message.body = asBuffer(await bodies.run(exportLineTask, work, args));
    } catch (error) {
      if (!(error instanceof PoisonBodyError)) throw error;
      // As in an export, the line then holds the body as it came.
      message.body = asBuffer(await bodies.run(exportLineTask, { ...work, request: request.ifCheap() }, args));
    }
    bytes += message.body.length;
  }
  return attempts.length;
}

/** The route may have reshaped the request. The line then describes the message, and never the original. */
function requestOf(original: OutboundRequest, { headers, body }: Message): OutboundRequest {
  return body.equals(original.body) ? original : { ...original, headers: JSON.stringify(headers), body };
}
