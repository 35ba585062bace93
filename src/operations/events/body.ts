import { z } from "zod";
import { maySeeCredentials } from "../../identity/permissions.ts";
import type { EventWithRequest } from "../../model/event.ts";
import { findEvent } from "../find.ts";
import { type Context, operation } from "../operation.ts";
import { Problem } from "../problem.ts";
import { idOf } from "../schemas.ts";
import { shownRequest } from "./shown-body.ts";

/** The output of an operation that answers with bytes in place of JSON. */
export const bytesSchema = z.instanceof(Uint8Array);

export const body = operation({
  summary: "Download an event's body",
  description: "The exact bytes. For a key without the write scope, a credential inside them is masked.",
  method: "GET",
  path: "/events/{id}/body",
  scopes: ["read"],
  bySource: true,
  input: z.strictObject({
    id: idOf("event"),
    decompress: z.boolean().default(false).describe("Decompress it and convert it to UTF-8, if the result is text."),
    maxBytes: z.int().min(1).optional().describe("Return at most this many bytes, from the start."),
  }),
  output: bytesSchema,
  async run(context, { id, decompress, maxBytes }) {
    const showing = { masked: !maySeeCredentials(context.caller), decode: decompress, maxBytes };
    return (await shownRequest(context, await findRequest(context, id), showing)).body as Uint8Array<ArrayBuffer>;
  },
});

export async function findRequest(context: Context, eventId: string): Promise<EventWithRequest> {
  const event = await findEvent(context, eventId);
  const request = (await context.store.events.requests([event.id])).get(event.id);
  if (!request) throw new Problem(410, "event_erased", "The event has been erased.");
  return { event, request };
}
