import { sinkKind } from "../kind.ts";
import { check } from "./check.ts";
import { httpSettings } from "./settings.ts";
import { openWith } from "./sink.ts";

export const http = sinkKind({
  type: "http",
  label: "HTTP",
  settings: httpSettings,
  form: { exampleUrl: "https://api.example.com/webhooks" },
  check,
  // Only these fields, because the options may be copied to a decoding thread for each attempt.
  forwarding: ({ url, appendPath, providerSecret, headers, headersOnUnsigned, forwardHeaders }) => ({
    url,
    appendPath,
    providerSecret,
    headers,
    headersOnUnsigned,
    forwardHeaders,
  }),
  variant: ({ auth }) => (auth ? "auth" : "plain"),
  // Plain HTTP loads with the program. A later import would fail if an upgrade had replaced the program's files, or if
  // no descriptor were free, and deliveries would have to wait.
  load: async ({ auth }) => (auth ? import("./auth/index.ts") : { open: openWith }),
});
