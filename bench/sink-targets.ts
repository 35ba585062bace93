// A server on loopback for each kind of destination. The brokers write to disk, and nothing consumes from them.
import { jetstreamManager } from "@nats-io/jetstream";
import { connect as connectToNats } from "@nats-io/transport-node";
import { connect as connectToRabbit } from "amqplib";
import { Redis } from "ioredis";
import { startNats } from "../test/services/servers/nats.ts";
import { startRabbit } from "../test/services/servers/rabbitmq.ts";
import { startRedis } from "../test/services/servers/redis.ts";
import { startReceiver } from "./receiver.ts";
import type { Scope } from "./scope.ts";

const NAME = "events";

export interface SinkTarget {
  url: string;
  /** The destination's other settings. */
  settings: object;
  /** How many events have arrived, by the server's own count. */
  count(): Promise<number>;
}

export const SINK_TARGETS: Record<string, (scope: Scope) => Promise<SinkTarget>> = {
  async http(scope) {
    const receiver = await startReceiver(scope);
    return { url: receiver.url, settings: {}, count: async () => receiver.count };
  },

  async amqp(scope) {
    const { port, close } = await startRabbit();
    scope.onClose(close);
    const url = `amqp://guest:guest@127.0.0.1:${port}`;
    const connection = await connectToRabbit(url);
    scope.onClose(() => connection.close());
    const channel = await connection.createChannel();
    await channel.assertQueue(NAME, { durable: true });
    const count = async (): Promise<number> => (await channel.checkQueue(NAME)).messageCount;
    return { url, settings: { type: "amqp", routingKey: NAME }, count };
  },

  async redis(scope) {
    const { port, close } = await startRedis();
    scope.onClose(close);
    const url = `redis://127.0.0.1:${port}`;
    const redis = new Redis(url);
    scope.onClose(() => redis.disconnect());
    return { url, settings: { type: "redis", stream: NAME }, count: () => redis.xlen(NAME) };
  },

  async nats(scope) {
    const { port, close } = await startNats();
    scope.onClose(close);
    const url = `nats://127.0.0.1:${port}`;
    const connection = await connectToNats({ servers: url });
    scope.onClose(() => connection.close());
    const { streams } = await jetstreamManager(connection);
    await streams.add({ name: NAME, subjects: [NAME] });
    const count = async (): Promise<number> => (await streams.info(NAME)).state.messages;
    return { url, settings: { type: "nats", subject: NAME }, count };
  },
};
