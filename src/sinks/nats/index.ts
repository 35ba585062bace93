import { checkBrokerUrl, credentialsIn, MAX_BATCH, pathOf } from "../broker/url.ts";
import { sinkKind } from "../kind.ts";
import { natsSettings, SCHEMES, TLS_SCHEME } from "./settings.ts";

export const nats = sinkKind({
  type: "nats",
  label: "NATS JetStream",
  settings: natsSettings,
  schemes: SCHEMES,
  form: { exampleUrl: "tls://nats.example.com" },
  readUrl(pasted) {
    const found = credentialsIn(pasted);
    if (!found) return undefined;
    const { url, user, password } = found;
    if (password === undefined) return { url, auth: { type: "token", token: user } };
    return { url, auth: { type: "basic", username: user, password } };
  },
  check(settings) {
    const { url, auth } = settings;
    if (pathOf(url) !== "") return { field: "url", message: "must name one server and no path, as in tls://host:4222" };
    if (auth?.type === "basic" && !auth.username) return { field: "auth.username", message: "is required" };
    return checkBrokerUrl(settings, TLS_SCHEME);
  },
  maxBatch: () => MAX_BATCH,
  load: () => import("./sink.ts"),
});
