// Appends each message to a Redis stream with XADD.
import { DELIVERED } from "../../model/outcome.ts";
import { type BrokerClient, failing, headersOf, type Member, Redirect, type Wire } from "../broker/protocol.ts";
import { Publisher } from "../broker/publisher.ts";
import { advertisedMember, memberOf, pathOf, tlsOf } from "../broker/url.ts";
import type { OpenSink, SinkSettings } from "../sink.ts";
import { ErrorReply, RedisClient } from "./client.ts";
import { BULK_LIMIT, codeOf, refusalOf, resultOfRefusal } from "./errors.ts";
import { type RedisSettings, SCHEMES, TLS_SCHEME } from "./settings.ts";

/** Redis does not let proto-max-bulk-len be set lower. */
const MIN_BULK_LIMIT_BYTES = 1024 * 1024;
const RESERVED_FIELDS = /^body$/;
const ENTRY_ID = /^\d+-\d+$/;

export const open: OpenSink<RedisSettings> = (settings, { egress }) => {
  const { url, stream, maxLength } = settings;
  const seed = memberOf(url, SCHEMES);
  const tls = tlsOf(settings, TLS_SCHEME);
  const start = maxLength === null ? [stream, "*"] : [stream, "MAXLEN", "~", String(maxLength), "*"];
  let movedTo: Member | undefined;

  /** A stream is one key, so one member of a cluster has all of it. Each later connection asks the URL's server again. */
  function members(): [Member] {
    const member = movedTo ?? seed;
    movedTo = undefined;
    return [member];
  }

  async function connect(wire: Wire, member: Member): Promise<BrokerClient> {
    const redis = new RedisClient(await wire.dial(member, tls), wire);
    await logIn(redis, settings);
    let isRedirected = false;
    return {
      safeBodyBytes: MIN_BULK_LIMIT_BYTES,
      async publish(message) {
        const fields = [...headersOf(message, RESERVED_FIELDS)].flat();
        try {
          const id = await redis.call(["XADD", ...start, "body", message.body, ...fields]);
          return ENTRY_ID.test(id) ? { outcome: DELIVERED } : failing("Redis's answer is not an entry's id");
        } catch (error) {
          if (!(error instanceof ErrorReply)) throw error;
          const owner = codeOf(error.message) === "MOVED" && advertisedMember(error.message.split(" ")[2], member.host);
          if (!owner) return resultOfRefusal(error.message, stream);
          if (!isRedirected) movedTo = owner;
          isRedirected = true;
          throw new Redirect();
        }
      },
      // Redis closes the socket as it refuses a body, so its reply can be lost. Hosted services often forbid CONFIG.
      async maxBodyBytes() {
        const bytes = await redis.call(["CONFIG", "GET", "proto-max-bulk-len"]).then(Number, () => 0);
        return bytes > 0 ? { bytes, setting: BULK_LIMIT } : undefined;
      },
    };
  }

  return new Publisher({ name: "Redis", members, connect }, egress, settings.timeoutMs);
};

async function logIn(redis: RedisClient, { url, auth }: SinkSettings<RedisSettings>): Promise<void> {
  const database = Number.parseInt(pathOf(url), 10);
  try {
    if (auth) await redis.call(auth.username ? ["AUTH", auth.username, auth.password] : ["AUTH", auth.password]);
    // Without a login Redis closes the socket on any long command, so a short one asks whether it wants a password.
    else await redis.call(["PING"]).catch((error) => codeOf(error.message) === "NOPERM" || Promise.reject(error));
    if (database > 0) await redis.call(["SELECT", String(database)]);
  } catch (error) {
    throw error instanceof ErrorReply ? refusalOf(error.message) : error;
  }
}
