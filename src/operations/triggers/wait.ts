import { z } from "zod";
import type { EventWithRequest } from "../../model/event.ts";
import { viewOf } from "../../model/stored-request.ts";
import { passedVerification, VERIFICATION_STATES } from "../../requests/verdict.ts";
import { rfc3339 } from "../../runtime/time.ts";
import { MAX_SHOWN_BYTES, showBody, shownBodySchema } from "../events/shown-body.ts";
import { find } from "../find.ts";
import { type Context, operation } from "../operation.ts";
import { idOrNameOf, timeOutput } from "../schemas.ts";
import { consume, waitInput, waitOutput } from "./consume.ts";
import { bookmarkOf } from "./present.ts";

const triggerEventSchema = z.object({
  id: z.string().describe("An event may come more than once. Its id stays the same."),
  sourceId: z.string(),
  seq: z.int(),
  receivedAt: timeOutput,
  eventType: z.string().nullable(),
  verificationState: z.enum(VERIFICATION_STATES),
  vouched: z.boolean().describe("Its sender was authenticated. If false, anyone with the ingest URL may have sent it."),
  method: z.string(),
  path: z.string(),
  query: z.string(),
  contentType: z.string().nullable(),
  sizeBytes: z.int().describe("The size of the body as it was sent."),
  ...shownBodySchema.partial().shape,
  cursor: z.string().describe("Acknowledges up to and including this event."),
});

export const wait = operation({
  summary: "Wait for a trigger's next events",
  description:
    "Returns accepted events, oldest first, as soon as there is one, or none once waitSeconds are over. " +
    "Handle them, then call again with nextCursor: that acknowledges them, and the server remembers it. " +
    "A call without a cursor resumes after the last acknowledged event, so each event comes at least once.",
  method: "GET",
  path: "/triggers/{triggerId}/wait",
  scopes: ["consume"],
  bySource: true,
  input: z.strictObject({
    triggerId: idOrNameOf("trigger"),
    ...waitInput,
    includeBody: z.boolean().default(true).describe("False leaves out body and the fields that describe it."),
    maxBodyBytes: z
      .int()
      .min(0)
      .max(MAX_SHOWN_BYTES)
      .default(MAX_SHOWN_BYTES)
      .describe("A longer body is cut, and has bodyTruncated."),
  }),
  output: z.object({ events: z.array(triggerEventSchema), ...waitOutput }),
  run(context, { triggerId, includeBody, maxBodyBytes, ...input }) {
    const trigger = find(context, "trigger", triggerId);
    const { sourceId, filter, start } = trigger;
    return consume(
      context,
      {
        noun: "trigger",
        bookmark: bookmarkOf(trigger),
        sourceId,
        filter,
        start,
        maxBytes: Number.POSITIVE_INFINITY,
        present: async (found, cursor) => ({
          ...(await present(context, found, includeBody ? maxBodyBytes : undefined)),
          cursor,
        }),
      },
      input,
    );
  },
});

async function present(
  context: Context,
  { event, request }: EventWithRequest,
  maxBodyBytes: number | undefined,
): Promise<Omit<z.output<typeof triggerEventSchema>, "cursor">> {
  const described = {
    id: event.id,
    sourceId: event.sourceId,
    seq: event.seq,
    receivedAt: rfc3339(event.receivedAt),
    eventType: event.eventType,
    verificationState: event.verificationState,
    vouched: passedVerification(event.verificationState),
    method: request.method,
    path: request.path,
    query: request.query,
    contentType: viewOf(request, context.maxBodyBytes).header("content-type") ?? null,
    sizeBytes: event.sizeBytes,
  };
  if (maxBodyBytes === undefined) return described;
  const { endByte: _endByte, ...body } = await showBody(context, { event, request }, maxBodyBytes);
  return { ...described, ...body };
}
