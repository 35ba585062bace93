import { z } from "zod";
import { describeProviders, providerInfoSchema } from "../providers/index.ts";
import { operation } from "./operation.ts";
import { pageOf } from "./schemas.ts";

export const providers = {
  list: operation({
    summary: "List the providers that a verifier can name",
    description: "They come by slug, and all on one page unless a limit is given.",
    method: "GET",
    path: "/providers",
    scopes: ["read", "consume", "plan"],
    bySource: true,
    input: z.strictObject({
      limit: z.int().min(1).max(200).default(200).describe("How many to return."),
      cursor: z.string().default("").describe("The nextCursor of the page before."),
    }),
    output: pageOf(providerInfoSchema),
    async run(_context, { limit, cursor }) {
      const rest = describeProviders().filter(({ slug }) => slug > cursor);
      return { data: rest.slice(0, limit), nextCursor: rest.length > limit ? (rest[limit - 1]?.slug ?? null) : null };
    },
  }),
};
