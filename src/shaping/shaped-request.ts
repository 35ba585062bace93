import type { StoredEvent } from "../model/event.ts";
import { timeOfId } from "../model/ids.ts";
import type { Source } from "../model/settings.ts";
import { asBuffer } from "../model/stored-request.ts";
import type { InboundRequest, RequestView } from "../requests/request.ts";
import { rfc3339 } from "../runtime/time.ts";
import type { Changes, EventContext, Shaped, ShapeJob } from "./protocol.ts";

/** What forwarding must know about a shaped request. */
export interface Reshaping extends Changes {
  /** The sender's headers, from which a provider's signature is made again. */
  sentHeaders: string[];
}

export function eventContextOf(
  { id, eventType, verificationState }: Pick<StoredEvent, "id" | "eventType" | "verificationState">,
  source: Source,
): EventContext {
  return { eventId: id, eventType, sourceName: source.name, receivedAt: rfc3339(timeOfId(id)), verificationState };
}

/** The body is copied, because a message between threads would carry the whole buffer that a slice belongs to. */
export function jobRequestOf({ method, path, query, headers, body }: InboundRequest): ShapeJob["request"] {
  return { method, path, query, headers, body: body.length === body.buffer.byteLength ? body : new Uint8Array(body) };
}

export function shapedRequestOf(sent: RequestView, shaped: Shaped): { request: RequestView; reshaping: Reshaping } {
  const { path, query, headers, body, changes } = shaped;
  return {
    request: sent.with({ path, query, headers, body: body ? asBuffer(body) : sent.body }),
    reshaping: { ...changes, sentHeaders: sent.headers },
  };
}
