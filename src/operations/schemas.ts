// The pieces that many operations' inputs and outputs share.
import { z } from "zod";
import { ACTOR_KINDS } from "../model/audit.ts";
import { ID_PATTERN } from "../model/ids.ts";

export const plainText = (maxLength: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1)
    .max(maxLength)
    // biome-ignore lint/suspicious/noControlCharactersInRegex: \P{Cc} would lose its u flag in a JSON Schema.
    .regex(/^[^\x00-\x1f\x7f-\x9f]*$/, "must not hold control characters");

export const nameSchema = plainText(200);

/** Any text is accepted, so that a malformed id gives 404 like an unknown one. */
export const idOf = (noun: string): z.ZodString => z.string().min(1).max(200).describe(`The ${noun}'s id.`);
export const idOrNameOf = (noun: string): z.ZodString => idOf(noun).describe(`The ${noun}'s id or name.`);

export const timeInput = z
  .string()
  .refine((text) => z.iso.datetime({ offset: true }).safeParse(text).success || z.iso.date().safeParse(text).success, {
    error: "expected an RFC 3339 time, such as 2026-01-15T12:00:00Z",
  })
  .transform((text) => Date.parse(text));

export const timeOutput = z.string().meta({ format: "date-time" });

export const receivedRange = {
  since: timeInput.optional().describe("Only events received at or after this RFC 3339 time."),
  until: timeInput.optional().describe("Only events received before this RFC 3339 time."),
};

export const DEFAULT_GRACE_SECONDS = 86_400;

export const graceSecondsSchema = z
  .int()
  .min(0)
  .max(30 * 86_400)
  .default(DEFAULT_GRACE_SECONDS)
  .describe("How long the old value keeps working. Use 0 after a leak.");

export function cursorMatching(pattern: RegExp): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .regex(pattern, "expected the nextCursor of an earlier page")
    .optional()
    .describe("The nextCursor of the page before.");
}

export const paging = {
  limit: z.int().min(1).max(200).default(50).describe("How many to return."),
  cursor: cursorMatching(ID_PATTERN),
};

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ data: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ data: z.array(item), nextCursor: z.string().nullable() });
}

export const actorSchema = z.object({ kind: z.enum(ACTOR_KINDS), keyId: z.string().nullable(), name: z.string() });

export const deletedSchema = z.object({ id: z.string(), deleted: z.literal(true) });
