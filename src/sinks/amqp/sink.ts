// Publishes persistent messages over AMQP 0-9-1, with publisher confirms.
import type { Options } from "amqplib";
import { BLOCKED, DELIVERED } from "../../model/outcome.ts";
import {
  type BrokerClient,
  BrokerRefusal,
  failing,
  headersOf,
  overloaded,
  rejected,
  SizeRefusal,
  type Wire,
} from "../broker/protocol.ts";
import { Publisher } from "../broker/publisher.ts";
import { memberOf, tlsOf } from "../broker/url.ts";
import type { Message, OpenSink, SendResult } from "../sink.ts";
import { Confirms } from "./confirms.ts";
import { type Handshake, handshake } from "./handshake.ts";
import { type AmqpSettings, MAX_NAME_BYTES, SCHEMES, TLS_SCHEME } from "./settings.ts";

/** RabbitMQ reads these headers as more routing keys. */
const RESERVED_HEADERS = /^b?cc$/;
/** amqplib encodes a message's headers in a buffer of this size. */
const MAX_HEADER_TABLE_BYTES = 64 * 1024;
/** A header's two lengths and its type. */
const BYTES_PER_HEADER = 6;
/** Room in the header frame for the other properties. */
const PROPERTIES_BYTES = 1024;

const ACCESS_REFUSED = 403;
const NOT_FOUND = 404;
const CONNECTION_FORCED = 320;

export const open: OpenSink<AmqpSettings> = (settings, { egress }) => {
  const server = memberOf(settings.url, SCHEMES);
  const tls = tlsOf(settings, TLS_SCHEME);
  const connect = async (wire: Wire): Promise<BrokerClient> =>
    openChannel(await handshake(await wire.dial(server, tls), settings), wire, settings);
  return new Publisher({ name: "AMQP", members: () => [server], connect }, egress, settings.timeoutMs);
};

async function openChannel(
  { model, frameBytes }: Handshake,
  wire: Wire,
  settings: AmqpSettings,
): Promise<BrokerClient> {
  const { exchange, routingKey } = settings;
  const onClose = (error?: Error): void => wire.end(causeOf(error, settings));
  let alarm: SendResult | undefined;
  model.on("error", onClose).on("close", onClose);
  model.on("blocked", (reason: string) => {
    const resource = /disk/.test(reason) ? "disk space" : /memory/.test(reason) ? "memory" : "a resource";
    alarm = overloaded(`the broker is blocking publishers, because it is low on ${resource}`);
  });
  model.on("unblocked", () => {
    alarm = undefined;
  });

  const channel = await model.createConfirmChannel();
  channel.on("error", onClose);
  const confirms = new Confirms(channel, wire);
  const unroutable = exchange
    ? `the message is unroutable: no queue is bound to the exchange "${exchange}" for the routing key "${routingKey}"`
    : `the message is unroutable: there is no queue named "${routingKey}"`;
  const maxHeaderBytes = Math.min(frameBytes, MAX_HEADER_TABLE_BYTES) - PROPERTIES_BYTES;

  return {
    returnsMessages: true,
    publish: (message) =>
      new Promise((resolve, reject) => {
        const options = optionsOf(message, maxHeaderBytes);
        if (!options) {
          const error = `the message's headers are larger than the ${maxHeaderBytes} bytes that AMQP takes`;
          return resolve({ outcome: BLOCKED, error });
        }
        const sent = confirms.add(message.webhookId);
        channel.publish(exchange, routingKey, message.body, options, (error: Error | null) => {
          confirms.delete(sent);
          if (!error) resolve(sent.isReturned ? rejected(unroutable) : { outcome: DELIVERED });
          else if (error.message !== "message nacked") reject(error);
          else resolve(overloaded("the broker did not take the message (nack): a queue is full or unavailable"));
        });
      }),
    explainSilence: () => alarm,
    close: () => model.close(),
  };
}

/** Undefined if the headers do not fit. The sender chooses some of them, and a frame too large ends the connection. */
function optionsOf(message: Message, maxHeaderBytes: number): Options.Publish | undefined {
  const headers = headersOf(message, RESERVED_HEADERS);
  let bytes = 0;
  for (const [name, value] of headers) {
    bytes += name.length + Buffer.byteLength(value) + BYTES_PER_HEADER;
    if (bytes > maxHeaderBytes || name.length > MAX_NAME_BYTES) return undefined;
  }
  return {
    mandatory: true,
    persistent: true,
    messageId: message.webhookId,
    contentType: asProperty(headers.get("content-type")),
    contentEncoding: asProperty(headers.get("content-encoding")),
    headers: Object.fromEntries(headers),
  };
}

/** A value that is too long for a property is still in the headers. */
function asProperty(value: string | undefined): string | undefined {
  return value !== undefined && Buffer.byteLength(value) <= MAX_NAME_BYTES ? value : undefined;
}

/** The broker's own text is not shown, because it names the user and the virtual host. */
function causeOf(error: (Error & { code?: unknown }) | undefined, { exchange }: AmqpSettings): unknown {
  if (typeof error?.code !== "number" || error.code === CONNECTION_FORCED) return error;
  const [, limit] = /message size \d+ is larger than (?:configured )?max size (\d+)/.exec(error.message) ?? [];
  if (limit) return new SizeRefusal({ bytes: Number(limit), setting: "the broker's max_message_size" });
  const target = exchange ? `the exchange "${exchange}"` : "the default exchange";
  const causes: Record<number, string> = {
    [NOT_FOUND]: `${target} does not exist`,
    [ACCESS_REFUSED]: `the user may not publish to ${target}`,
  };
  return new BrokerRefusal(failing(causes[error.code] ?? `the broker refused with the AMQP code ${error.code}`));
}
