import type { Socket } from "node:net";
import { Client } from "undici";
import { type Dialled, dialFirst } from "./dial.ts";
import type { IdleLimit } from "./idle-limit.ts";
import { InterimResponseFilter } from "./interim-responses.ts";
import { checkAddresses, type Endpoint, type Refusal } from "./policy.ts";

export interface Connection extends Dialled {
  client: Client;
  interim: InterimResponseFilter;
}

export type Open = (endpoint: Endpoint, address: string, signal: AbortSignal) => Promise<Socket>;

const IDLE_TIMEOUT_MS = 10_000;
/** The most that a receiver's `keep-alive` header can ask for. */
const MAX_IDLE_TIMEOUT_MS = 30_000;
const MAX_RESPONSE_HEADER_BYTES = 64 * 1024;

/**
 * One workspace's connections to one origin, under one TLS identity. Each connection is an undici client that is given one socket to a checked
 * address, and cannot open another. undici's own pool is not used, because it does not say which address a request goes
 * to, or whether the connection was reused.
 */
export class Pool {
  readonly endpoint: Endpoint;
  readonly #open: Open;
  readonly #idleLimit: IdleLimit<Connection>;
  readonly #all = new Set<Connection>();
  readonly #idle: Connection[] = [];
  #checkedAddresses: readonly string[] = [];
  #lastGood: string | undefined;
  #lastBad: string | undefined;
  /** Requests under way, connected or not. */
  activeRequests = 0;

  constructor(endpoint: Endpoint, open: Open, idleLimit: IdleLimit<Connection>) {
    this.endpoint = endpoint;
    this.#open = open;
    this.#idleLimit = idleLimit;
    if (endpoint.isAddress) this.#checkedAddresses = [endpoint.host];
  }

  get isUnused(): boolean {
    return this.activeRequests === 0 && this.#all.size === 0;
  }

  /** Addresses that passed last time are not checked again, because the policy cannot change while the node runs. */
  check(addresses: readonly string[]): Refusal | undefined {
    if (addresses.every((address) => this.#checkedAddresses.includes(address))) return undefined;
    const refusal = checkAddresses(this.endpoint, addresses);
    if (!refusal) this.#checkedAddresses = [...addresses];
    return refusal;
  }

  /** Takes the most recently used idle connection to one of these addresses, so that surplus connections time out. */
  take(addresses: readonly string[]): Connection | undefined {
    const at = this.#idle.findLastIndex(({ socket, address }) => !socket.destroyed && addresses.includes(address));
    const connection = at < 0 ? undefined : this.#idle.splice(at, 1)[0];
    if (connection) this.#idleLimit.remove(connection);
    return connection;
  }

  async connect(addresses: readonly string[], signal: AbortSignal): Promise<Connection> {
    const rank = (address: string): number => (address === this.#lastBad ? 1 : address === this.#lastGood ? -1 : 0);
    const ordered = addresses.toSorted((a, b) => rank(a) - rank(b));
    const dialled = await dialFirst(ordered, (address, aborted) => this.#open(this.endpoint, address, aborted), signal);
    this.#lastGood = dialled.address;
    const interim = new InterimResponseFilter(dialled.socket);
    const connection = { ...dialled, interim, client: clientOn(dialled.socket, this.endpoint.origin) };
    this.#all.add(connection);
    dialled.socket.once("close", () => this.#forget(connection));
    return connection;
  }

  release(connection: Connection): void {
    if (!this.#all.has(connection)) return;
    this.#idle.push(connection);
    this.#idleLimit.add(connection, this);
  }

  discard(connection: Connection): void {
    this.#forget(connection);
    void connection.client.destroy();
    connection.socket.destroy();
  }

  /** Moves an address that accepts connections but does not answer to the end of the dialling order. */
  demote(address: string): void {
    this.#lastBad = address;
  }

  close(): void {
    for (const connection of this.#all) this.discard(connection);
  }

  #forget(connection: Connection): void {
    this.#all.delete(connection);
    this.#idleLimit.remove(connection);
    const at = this.#idle.indexOf(connection);
    if (at >= 0) this.#idle.splice(at, 1);
  }
}

function clientOn(socket: Socket, origin: string): Client {
  return new Client(origin, {
    // undici expects `done` on a later tick. It calls `connect` again only after the socket has closed.
    connect: (_options, done) =>
      queueMicrotask(() => {
        if (socket.destroyed) done(socket.errored ?? Object.assign(new Error("closed"), { code: "ECONNRESET" }), null);
        else done(null, socket);
      }),
    keepAliveTimeout: IDLE_TIMEOUT_MS,
    keepAliveMaxTimeout: MAX_IDLE_TIMEOUT_MS,
    maxHeaderSize: MAX_RESPONSE_HEADER_BYTES,
    // undici's timeouts are off, because `Exchange` has one timer for the whole request.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}
