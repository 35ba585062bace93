import { z } from "zod";
import { redactPathProblem } from "../../filters/redact-path.ts";
import { storedFilterSchema } from "../../filters/stored-filter.ts";
import { MASK } from "../../model/stored-request.ts";
import { timeOutput } from "../schemas.ts";
import { timingOutput, timingSettings } from "./timing-schemas.ts";

const MAX_CODE_LENGTH = 256 * 1024;
const MAX_VARIABLES = 50;

const redactSchema = z
  .array(
    z
      .string()
      .trim()
      .max(500)
      .superRefine((path, context) => {
        const message = redactPathProblem(path);
        if (message) context.addIssue({ code: "custom", message });
      }),
  )
  .max(100)
  .describe("Field paths to remove before sending, such as body.**.email. ** stands for any depth.");

export const envSchema = z.record(z.string(), z.string().max(8192)).superRefine((env, context) => {
  const names = Object.keys(env);
  if (names.length > MAX_VARIABLES)
    context.addIssue({ code: "custom", message: `expected at most ${MAX_VARIABLES} variables` });
  else if (!names.every((name) => /^[A-Za-z_]\w{0,99}$/.test(name)))
    context.addIssue({ code: "custom", message: "expected names of letters, digits and _, such as API_TOKEN" });
});

export const transformSchema = z
  .strictObject({
    code: z
      .string()
      .max(MAX_CODE_LENGTH)
      .optional()
      .describe("JavaScript: export default (request, context) => request."),
    env: envSchema
      .optional()
      .describe(`What the code reads as context.env. Values are write-only, and ${MASK} keeps a stored one.`),
  })
  .describe("Code that changes each request before it is sent. A part that is left out stays as it is.");

/** A route's settings other than its filter, as the API and hookhold.yaml take them. Null removes a setting. */
export const routeSettings = {
  ...timingSettings,
  redact: redactSchema.nullable().optional(),
  transform: transformSchema.nullable().optional(),
};

export const routeChanges = z.strictObject({
  filter: storedFilterSchema.nullable().optional().describe("Which events it takes. Null takes them all."),
  ...routeSettings,
});
export type RouteChanges = z.output<typeof routeChanges>;

export const routeSchema = z.object({
  id: z.string(),
  sourceId: z.string(),
  destinationId: z.string(),
  filter: storedFilterSchema.nullable(),
  ...timingOutput,
  redact: z.array(z.string()).nullable(),
  transform: z
    .object({ code: z.string(), env: z.record(z.string(), z.string()).describe("The values are masked.") })
    .nullable(),
  signed: z.boolean().describe("False while the source has no verifier."),
  signedHint: z.string().nullable(),
  createdAt: timeOutput,
});
