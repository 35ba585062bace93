// The NATS client's own transport dials by itself, past the egress guard. This one uses a socket that it is given. The
// hooks used here are internal to the client, so package.json pins the client's version.
import type { Socket } from "node:net";
import {
  type ConnectionOptions,
  type NatsConnection,
  NatsConnectionImpl,
  Parser,
  type ProtocolHandler,
  setTransportFactory,
  type Transport,
} from "@nats-io/nats-core/internal";

/** Longer than any attempt. The publisher's timeouts are the ones that count. */
export const LIBRARY_TIMEOUT_MS = 60_000;

/** A socket from which the server's first line has been read. */
export interface Greeted {
  socket: Socket;
  greeting: Buffer;
}

/** The client has one transport factory for the whole process, so each connection's socket travels in its options. */
type Options = ConnectionOptions & { greeted: Greeted };

// When the client's parser throws, the client prints the server's bytes, which may quote a payload or a credential.
const { parse } = Parser.prototype;
Parser.prototype.parse = function (this: Parser, bytes: Uint8Array): void {
  try {
    parse.call(this, bytes);
  } catch {
    (this.dispatcher as ProtocolHandler).transport.disconnect();
  }
};

export function connectOver(greeted: Greeted, login: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new SocketTransport() });
  const options: Options = {
    ...login,
    greeted,
    name: "Hookhold",
    reconnect: false,
    ignoreClusterUpdates: true,
    noAsyncTraces: true,
    timeout: LIBRARY_TIMEOUT_MS,
  };
  return NatsConnectionImpl.connect(options);
}

class SocketTransport implements Transport {
  readonly lang = "nats.js";
  readonly version = "3";
  #greeted!: Greeted;
  #onClosed!: () => void;
  readonly #closed = new Promise<void>((resolve) => {
    this.#onClosed = resolve;
  });

  get isClosed(): boolean {
    return this.#greeted.socket.destroyed;
  }

  async connect(_server: unknown, options: ConnectionOptions): Promise<void> {
    this.#greeted = (options as Options).greeted;
  }

  async *[Symbol.asyncIterator](): AsyncIterableIterator<Uint8Array> {
    try {
      yield this.#greeted.greeting;
      yield* this.#greeted.socket;
    } catch {
      // The connection that owns the socket reports its errors.
    } finally {
      this.#onClosed();
    }
  }

  isEncrypted(): boolean {
    return "encrypted" in this.#greeted.socket;
  }

  send(frame: Uint8Array): void {
    this.#greeted.socket.write(frame);
  }

  async close(): Promise<void> {
    this.disconnect();
  }

  disconnect(): void {
    this.#greeted.socket.destroy();
  }

  discard(): void {
    this.disconnect();
  }

  closed(): Promise<void> {
    return this.#closed;
  }
}
