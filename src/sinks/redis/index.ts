import { checkBrokerUrl, credentialsIn, MAX_BATCH, pathOf } from "../broker/url.ts";
import { sinkKind } from "../kind.ts";
import { redisSettings, SCHEMES, TLS_SCHEME } from "./settings.ts";

export const redis = sinkKind({
  type: "redis",
  label: "Redis stream",
  settings: redisSettings,
  schemes: SCHEMES,
  form: { exampleUrl: "rediss://redis.example.com/0" },
  readUrl(pasted) {
    const found = credentialsIn(pasted);
    if (!found) return undefined;
    // Like redis-cli, this reads a lone word before the "@" as the password.
    const { url, user, password } = found;
    if (password === undefined) return { url, auth: { type: "basic", password: user } };
    return { url, auth: { type: "basic", ...(user && { username: user }), password } };
  },
  check(settings) {
    if (!/^(\d{1,9}\/?)?$/.test(pathOf(settings.url)))
      return { field: "url", message: "must end with the host, or with a database's number, as in rediss://host/0" };
    return checkBrokerUrl(settings, TLS_SCHEME);
  },
  maxBatch: () => MAX_BATCH,
  load: () => import("./sink.ts"),
});
