import { z } from "zod";
import { authSetting, awsAuth, basicAuth, googleAuth, oauth2Auth } from "../auth.ts";
import { secret } from "../fields.ts";
import { isReservedHeader } from "../reserved-headers.ts";
import { tlsSetting } from "../tls.ts";

const MAX_HEADERS = 20;
const DESCRIBES_BODY = new Set(["content-type", "content-encoding"]);

const headersSchema = z
  .record(
    z.string(),
    z
      .string()
      .max(4096)
      .regex(/^[\t -~]*$/, "expected printable ASCII on one line"),
  )
  .superRefine((headers, context) => {
    const names = Object.keys(headers);
    if (names.length > MAX_HEADERS)
      return context.addIssue({ code: "custom", message: `expected at most ${MAX_HEADERS} headers` });
    for (const [at, name] of names.entries()) {
      const lower = name.toLowerCase();
      const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
      if (!/^[\w!#$%&'*+.^`|~-]{1,100}$/.test(name)) refuse("is not a header name");
      else if (isReservedHeader(lower) || DESCRIBES_BODY.has(lower) || lower.startsWith("svix-"))
        refuse("is set by Hookhold");
      else if (names.slice(0, at).some((earlier) => earlier.toLowerCase() === lower)) refuse("is given twice");
    }
  })
  .describe("Added to each signed attempt. Values are write-only. A URL on another origin needs them again, or null.");

export const httpSettings = z.object({
  method: z.enum(["POST", "PUT", "PATCH"]).describe("The HTTP method. Default POST.").default("POST"),
  forwardHeaders: z
    .boolean()
    .describe(
      "Pass on the sender's headers and the provider's signature. Default true. Turn it off for a third party, which " +
        "then gets only the body's type and encoding of them.",
    )
    .default(true),
  auth: authSetting(basicAuth, oauth2Auth, awsAuth, googleAuth),
  tls: tlsSetting,
  captureResponseBody: z.boolean().describe("Keep the first 4 KiB of each response for 72 hours.").default(false),
  headers: secret(headersSchema).default({}),
  headersOnUnsigned: z
    .boolean()
    .describe(
      "Also send the headers, auth and client certificate with unverified events. Anyone who knows the ingest URL can " +
        "then reach your receiver with your credentials.",
    )
    .default(false),
  appendPath: z.boolean().describe("Add the request's sub-path and query to the URL.").default(false),
  providerSecret: secret(
    z
      .string()
      .min(1)
      .max(8192)
      .nullable()
      .describe("Write-only. Signs the provider's own header, in place of the source's secret."),
    { sentToReceiver: false },
  ).default(null),
});

export type HttpSettings = z.output<typeof httpSettings>;
