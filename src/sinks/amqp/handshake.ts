// amqplib's `connect` dials by itself, past the egress guard. This file gives our socket to the classes behind it. They
// are not exported, so package.json pins amqplib's version.
import type { EventEmitter } from "node:events";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import type { ChannelModel } from "amqplib";
import { BrokerRefusal, failing } from "../broker/protocol.ts";
import { pathOf } from "../broker/url.ts";
import type { SinkSettings } from "../sink.ts";
import type { AmqpSettings } from "./settings.ts";

interface RawConnection extends EventEmitter {
  frameMax: number;
  open(fields: object, done: (error: Error | null) => void): void;
}

const internal = createRequire(createRequire(import.meta.url).resolve("amqplib"));
const { Connection }: { Connection: new (socket: Socket) => RawConnection } = internal("./lib/connection.js");
const { ChannelModel: Model }: { ChannelModel: new (connection: RawConnection) => ChannelModel } =
  internal("./lib/channel_model.js");

const MAX_FRAME_BYTES = 128 * 1024;
const CLIENT_PROPERTIES = {
  product: "Hookhold",
  capabilities: {
    publisher_confirms: true,
    "basic.nack": true,
    "connection.blocked": true,
    // Without this the broker answers a wrong password by closing the socket, which says nothing.
    authentication_failure_close: true,
  },
};

export interface Handshake {
  model: ChannelModel;
  frameBytes: number;
}

export function handshake(socket: Socket, settings: SinkSettings<AmqpSettings>): Promise<Handshake> {
  const { mechanism, response, refused } = loginOf(settings);
  const fields = {
    clientProperties: CLIENT_PROPERTIES,
    mechanism,
    response: Buffer.from(response),
    locale: "en_US",
    channelMax: 0,
    frameMax: MAX_FRAME_BYTES,
    maxFrameSize: MAX_FRAME_BYTES,
    virtualHost: pathOf(settings.url) || "/",
    capabilities: "",
    insist: 0,
  };
  return new Promise((resolve, reject) => {
    const connection = new Connection(socket);
    // amqplib reports a broken socket or frame as an event, which would end the process if nothing listened.
    const model = new Model(connection).on("error", reject);
    connection.open(fields, (error) => {
      if (!error) return resolve({ model, frameBytes: connection.frameMax });
      const cause = explain(error.message, refused);
      reject(cause ? new BrokerRefusal(failing(cause)) : error);
    });
  });
}

function loginOf({ auth, tls }: AmqpSettings): { mechanism: string; response: string; refused: string } {
  if (auth) {
    const refused = "the broker refused the user name or password";
    return { mechanism: "PLAIN", response: `\0${auth.username}\0${auth.password}`, refused };
  }
  if (tls?.cert)
    return { mechanism: "EXTERNAL", response: "", refused: "the broker has no user for the client certificate" };
  // Every AMQP client logs in as guest when a URL names no user.
  return { mechanism: "PLAIN", response: "\0guest\0guest", refused: "the broker wants a user name and password" };
}

/** amqplib gives handshake errors no code, only a text. */
function explain(text: string, refused: string): string | undefined {
  if (text.startsWith("Handshake terminated by server: 403")) return refused;
  if (text.startsWith("SASL mechanism EXTERNAL")) return "the broker wants a user name and password";
  if (text.startsWith("SASL mechanism PLAIN")) return "the broker takes no passwords. Give only a client certificate";
  if (text.startsWith("Expected ConnectionOpenOk"))
    return "the broker refused the URL's virtual host: it does not exist, the user has no access to it, or it has too many connections";
  return undefined;
}
