// Publishes each message as a request, which the JetStream stream that takes its subject answers.
import {
  AuthorizationError,
  type ConnectionOptions,
  jwtAuthenticator,
  MsgHdrsImpl,
  type NatsConnection,
  NoRespondersError,
  nkeyAuthenticator,
  PermissionViolationError,
  ProtocolError,
  UserAuthenticationExpiredError,
} from "@nats-io/nats-core/internal";
import { UNREACHABLE } from "../../model/outcome.ts";
import { describeSilence } from "../broker/connection.ts";
import {
  type BrokerClient,
  BrokerRefusal,
  failing,
  headersOf,
  type Member,
  overloaded,
  SizeRefusal,
  tooLarge,
  type Wire,
} from "../broker/protocol.ts";
import { Publisher } from "../broker/publisher.ts";
import { advertisedMember, memberOf, tlsOf } from "../broker/url.ts";
import { readNatsCredentials } from "../nats-credentials.ts";
import { deduplicationIdOf } from "../replay.ts";
import type { Message, OpenSink, SendResult } from "../sink.ts";
import { resultOfAck } from "./ack.ts";
import { greet } from "./greeting.ts";
import { type NatsSettings, SCHEMES, TLS_SCHEME } from "./settings.ts";
import { connectOver, LIBRARY_TIMEOUT_MS } from "./transport.ts";

const MAX_ADVERTISED_MEMBERS = 8;
/** JetStream reads these headers as instructions, one of which purges the stream. */
const RESERVED_HEADERS = /^nats-/;
const PAYLOAD_LIMIT = "the server's max_payload";

export const open: OpenSink<NatsSettings> = (settings, { egress }) => {
  const { url, subject, auth, timeoutMs } = settings;
  const seed = memberOf(url, SCHEMES);
  const tls = tlsOf(settings, TLS_SCHEME);
  let advertisedUrls: unknown;

  /** The URL's server, and then the other members of its cluster that the last connection heard of. */
  function members(): [Member, ...Member[]] {
    const others = (Array.isArray(advertisedUrls) ? advertisedUrls : [])
      .slice(0, MAX_ADVERTISED_MEMBERS)
      .flatMap((text) => advertisedMember(text, seed.host) ?? [])
      .filter(({ host, port }) => host !== seed.host || port !== seed.port);
    return [seed, ...others];
  }

  async function connect(wire: Wire, member: Member): Promise<BrokerClient> {
    const login = loginOf(auth);
    const connection = await connectOver(await greet(wire, member, seed, tls), login).catch((error) => {
      throw causeOf(error, auth);
    });
    void connection.closed().then((error) => wire.end(causeOf(error, auth)));
    return {
      publish(message) {
        // The list changes as members come and go, and the client forgets it when the connection closes.
        advertisedUrls = connection.info?.connect_urls ?? advertisedUrls;
        return publish(connection, message, settings);
      },
      // The server reports a missing stream only if nothing at all subscribes to the subject.
      explainSilence: () => ({
        outcome: UNREACHABLE,
        error: `${describeSilence(timeoutMs)}. The server may hang, or "${subject}" may have a subscriber but no stream`,
      }),
    };
  }

  return new Publisher({ name: "NATS", members, connect }, egress, timeoutMs);
};

async function publish(connection: NatsConnection, message: Message, settings: NatsSettings): Promise<SendResult> {
  const { subject, auth } = settings;
  const headers = natsHeadersOf(message);
  const limit = connection.info?.max_payload ?? Number.POSITIVE_INFINITY;
  if (headers.encode().length + message.body.length > limit)
    return tooLarge(message, { bytes: limit, setting: PAYLOAD_LIMIT });
  try {
    const ack = await connection.request(subject, message.body, { headers, timeout: LIBRARY_TIMEOUT_MS });
    return resultOfAck(ack.string(), message);
  } catch (error) {
    const { cause } = error as Error;
    if (cause instanceof NoRespondersError)
      return failing(`no JetStream stream takes the subject "${subject}", or the stream is offline`);
    if (cause instanceof PermissionViolationError) {
      const action = cause.operation === "publish" ? `publish to "${subject}"` : "subscribe to _INBOX.>, for the acks";
      throw new BrokerRefusal(failing(`the NATS user may not ${action}`));
    }
    await connection.close();
    throw causeOf(await connection.closed(), auth);
  }
}

function natsHeadersOf(message: Message): MsgHdrsImpl {
  const given = headersOf(message, RESERVED_HEADERS);
  const headers = new MsgHdrsImpl();
  headers.headers.set("Nats-Msg-Id", [deduplicationIdOf(message)]);
  // A line break in a value would start another header.
  for (const [name, value] of given) headers.headers.set(name, [value.replace(/[\r\n]/g, encodeURIComponent)]);
  return headers;
}

function loginOf(auth: NatsSettings["auth"]): ConnectionOptions {
  if (!auth) return {};
  if (auth.type === "basic") return { user: auth.username, pass: auth.password };
  if (auth.type === "token") return { token: auth.token };
  const { jwt, seed } = readNatsCredentials(auth.credentials);
  const authenticator = jwt ? jwtAuthenticator(jwt, Buffer.from(seed)) : nkeyAuthenticator(Buffer.from(seed));
  try {
    authenticator();
  } catch {
    throw new BrokerRefusal(failing("the seed in the NATS credentials is damaged"));
  }
  return { authenticator };
}

/** Why the server ended a connection. */
function causeOf(error: unknown, auth: NatsSettings["auth"]): unknown {
  if (error instanceof UserAuthenticationExpiredError)
    return new BrokerRefusal(failing("the NATS credentials have expired"));
  if (error instanceof AuthorizationError) {
    const given = { basic: "user name or password", token: "token", nats_credentials: "credentials" };
    return new BrokerRefusal(failing(auth ? `NATS refused the ${given[auth.type]}` : "NATS wants credentials"));
  }
  if (!(error instanceof ProtocolError)) return error;
  if (/maximum payload/i.test(error.message)) return new SizeRefusal({ setting: PAYLOAD_LIMIT });
  if (/maximum (account active )?connections/i.test(error.message))
    return new BrokerRefusal(overloaded("NATS has reached its limit of connections"));
  return error;
}
