import { z } from "zod";
import { MAX_WAIT_MS, type RespondWith } from "../../model/handler-answer.ts";
import type { Destination, Source } from "../../model/settings.ts";
import { find } from "../find.ts";
import type { Context } from "../operation.ts";
import { invalid } from "../problem.ts";
import { idOrNameOf } from "../schemas.ts";

export const RESPOND_WITH_HELP =
  "Whether senders wait for the handler's own answer. auto: the provider's interactive requests do, if one HTTP " +
  "destination takes them. false: none does. With a destination: every request waits for that one.";

export const waitTimeoutSchema = z
  .int()
  .min(100)
  .max(MAX_WAIT_MS)
  .optional()
  .describe("How long a sender waits, by default 2500. An interactive request's default and limit is its provider's.");

/** Zod reports only that no option of a union matched, so this says what is wrong with an object. */
export function respondWithSchema<Named extends z.ZodObject>(
  named: Named,
  example: string,
): z.ZodUnion<[z.ZodLiteral<"auto">, z.ZodLiteral<false>, Named]> {
  return z.union([z.literal("auto"), z.literal(false), named], {
    error: (issue) => {
      const cause = issue.code === "invalid_union" ? issue.errors[2]?.[0] : undefined;
      if (cause?.path.length) return `${cause.path.join(".")}: ${cause.message}`;
      return cause?.code === "unrecognized_keys" ? cause.message : `expected "auto", false, or ${example}`;
    },
  });
}

export const respondWithInput = respondWithSchema(
  z.strictObject({
    destinationId: idOrNameOf("destination").describe("The HTTP destination whose answer goes back to every sender."),
    timeoutMs: waitTimeoutSchema,
  }),
  '{"destinationId":"…"}',
).describe(RESPOND_WITH_HELP);

/** Returns the source with the given `respondWith`, whose destination may have been given by name. */
export function withRespondWith(
  context: Context,
  source: Source,
  given: z.output<typeof respondWithInput> | undefined,
): Source {
  if (typeof given !== "object") return { ...source, respondWith: given ?? source.respondWith };
  const destination = find(context, "destination", given.destinationId);
  return { ...source, respondWith: answeredBy(destination, given.timeoutMs, "respondWith.destinationId") };
}

export function answeredBy({ id, type }: Destination, timeoutMs: number | undefined, field: string): RespondWith {
  if (type !== "http")
    throw invalid([{ field, message: `is a destination of type ${type}, and only HTTP has an answer` }]);
  return { destinationId: id, ...(timeoutMs !== undefined && { timeoutMs }) };
}

/** The named destination may be chosen before its route exists, and may be archived later. */
export function respondWithWarnings({ catalog }: Context, { id, respondWith }: Source): string[] {
  if (typeof respondWith !== "object") return [];
  const { name, archivedAt } = catalog.require("destination", respondWith.destinationId);
  if (archivedAt === null && catalog.routeBetween(id, respondWith.destinationId)) return [];
  const state = archivedAt === null ? "has no route from this source" : "is archived";
  return [`respondWith names the destination "${name}", which ${state}, so senders get the usual answer.`];
}
