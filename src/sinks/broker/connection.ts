import type { Socket } from "node:net";
import { describeFailure, EgressFailure, EgressRefusal, type TlsOptions } from "../../egress/index.ts";
import { BLOCKED, UNREACHABLE } from "../../model/outcome.ts";
import type { SendResult, SinkEgress } from "../sink.ts";
import { type BrokerClient, type BrokerProtocol, BrokerRefusal, type Member, type Wire } from "./protocol.ts";
import { ReadAllowance } from "./read-allowance.ts";

const KEEP_ALIVE_MS = 30_000;
const GOODBYE_MS = 1000;
/** The codes of a connection that the other side dropped without saying why. */
const DROPPED = new Set(["ECONNRESET", "EPIPE"]);

/** One connection to one server. It owns the sockets, so ending it also ends whatever a client library is doing. */
export class Connection implements Wire {
  /** Resolves with the cause once the connection has ended. */
  readonly ended: Promise<unknown>;
  readonly allowance = new ReadAllowance();
  readonly #egress: SinkEgress;
  readonly #protocol: BrokerProtocol;
  readonly #member: Member;
  readonly #abort = new AbortController();
  #resolveEnded!: (cause: unknown) => void;
  #socket: Socket | undefined;
  #socketError: unknown;
  #client: BrokerClient | undefined;
  #tls: TlsOptions | undefined;

  constructor(egress: SinkEgress, protocol: BrokerProtocol, member: Member) {
    this.#egress = egress;
    this.#protocol = protocol;
    this.#member = member;
    this.ended = new Promise((resolve) => {
      this.#resolveEnded = resolve;
    });
  }

  get hasEnded(): boolean {
    return this.#abort.signal.aborted;
  }

  /** Undefined if the connection ended first. */
  async open(timeoutMs: number): Promise<BrokerClient | undefined> {
    const timer = setTimeout(() => this.end(new EgressFailure(describeSilence(timeoutMs))), timeoutMs);
    const connecting = this.#protocol.connect(this, this.#member).catch((error) => void this.end(error));
    this.#client = await Promise.race([connecting, this.ended.then(() => undefined)]);
    clearTimeout(timer);
    return this.hasEnded ? undefined : this.#client;
  }

  async dial({ host, port }: Member, tls: TlsOptions | undefined): Promise<Socket> {
    const socket = await this.#egress.connect(host, port, this.#abort.signal, tls);
    return this.#adopt(socket.setKeepAlive(true, KEEP_ALIVE_MS), tls);
  }

  async startTls(socket: Socket, host: string, tls: TlsOptions): Promise<Socket> {
    return this.#adopt(await this.#egress.startTls(socket, host, this.#abort.signal, tls), tls);
  }

  end(cause?: unknown): void {
    if (this.hasEnded) return;
    this.#resolveEnded(cause);
    this.#abort.abort();
    // A library stops its heartbeat timers only if it sees an error.
    this.#socket?.destroy(new Error("The connection has ended."));
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.end(), GOODBYE_MS);
    await Promise.race([this.#client?.close?.().catch(() => {}), this.ended]);
    clearTimeout(timer);
    this.end();
  }

  /** What the end of the connection means for the messages that it left without an answer. */
  resultOf(cause: unknown): SendResult {
    if (cause instanceof BrokerRefusal) return cause.result;
    const { host, port, isAdvertised } = this.#member;
    const where = isAdvertised ? `at the member that the broker named, ${host} port ${port}: ` : "";
    return { outcome: cause instanceof EgressRefusal ? BLOCKED : UNREACHABLE, error: where + this.#describe(cause) };
  }

  #describe(cause: unknown): string {
    if (cause instanceof EgressFailure || !this.#socket) return describeFailure(cause);
    // Libraries hide the socket's own error, which may be a TLS alert. Their messages are never shown.
    const code = [this.#socketError, cause].map(codeOf).find((one) => one && !DROPPED.has(one));
    if (code) return describeFailure({ code });
    if (this.#client) return "the connection was closed before the broker answered";
    const plainHint = "Check the port, and whether it needs TLS";
    const tlsHint = `Check the port. The server may ${this.#tls?.cert ? "have refused the" : "want a"} client certificate`;
    return `the connection was closed during the ${this.#protocol.name} handshake. ${this.#tls ? tlsHint : plainHint}`;
  }

  #adopt(socket: Socket, tls: TlsOptions | undefined): Socket {
    this.#socket = socket;
    this.#tls = tls;
    this.allowance.enforce(socket, () => this.end(new EgressFailure("the broker sent more than its answers can need")));
    socket.on("error", (error) => {
      this.#socketError ??= error;
    });
    // The library goes first, because the broker's last bytes may name the cause.
    socket.on("close", () => setImmediate(() => this.end()));
    if (this.hasEnded) socket.destroy();
    this.#abort.signal.throwIfAborted();
    return socket;
  }
}

export function describeSilence(timeoutMs: number): string {
  return `the broker did not answer within ${timeoutMs} ms`;
}

function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
