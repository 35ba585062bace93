import { setMaxListeners } from "node:events";
import { UNREACHABLE } from "../../model/outcome.ts";
import type { Message, SendResult, Sink, SinkEgress } from "../sink.ts";
import { Connection, describeSilence } from "./connection.ts";
import {
  type BrokerClient,
  type BrokerProtocol,
  BrokerRefusal,
  failing,
  Redirect,
  SizeRefusal,
  tooLarge,
} from "./protocol.ts";
import { answerBytesOf } from "./read-allowance.ts";

const IDLE_MS = 60_000;
const MAX_RESENDS = 3;
const ABORTED: SendResult = { outcome: UNREACHABLE, error: "the attempt was aborted" };

interface Publication {
  message: Message;
  resends: number;
  /** Only the first call counts. */
  settle(result: SendResult): void;
}

/** A connection that has logged in. */
interface Session {
  connection: Connection;
  client: BrokerClient;
  unanswered: Set<Publication>;
  /** The largest body that the broker has answered for on this connection. */
  provenBytes: number;
  /** A larger body is in flight, alone. */
  isProbing: boolean;
}

/**
 * The sink of every broker. All of a destination's batches are pipelined over one connection, so messages reach the
 * broker in the order in which their attempts started. A connection is opened only for a message that is waiting.
 *
 * Brokers refuse an oversize message by closing the connection, which would lose the answers for its neighbours. So a
 * body that is larger than any before it is sent alone.
 */
export class Publisher implements Sink {
  readonly #protocol: BrokerProtocol;
  readonly #egress: SinkEgress;
  readonly #timeoutMs: number;
  #waiting: Publication[] = [];
  #opening: Connection | undefined;
  #session: Session | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(protocol: BrokerProtocol, egress: SinkEgress, timeoutMs: number) {
    this.#protocol = protocol;
    this.#egress = egress;
    this.#timeoutMs = timeoutMs;
  }

  send(batch: Message[], signal: AbortSignal): Promise<SendResult[]> {
    if (signal.aborted) return Promise.resolve(batch.map(() => ABORTED));
    return new Promise((resolve) => {
      const results = new Array<SendResult>(batch.length);
      let unsettled = batch.length;
      const publications = batch.map((message, at): Publication => {
        const settle = (result: SendResult): void => {
          if (results[at]) return;
          results[at] = result;
          if (--unsettled > 0) return;
          clearTimeout(timer);
          signal.removeEventListener("abort", onAbort);
          resolve(results);
        };
        return { message, resends: 0, settle };
      });
      const timer = setTimeout(() => this.#giveUp(publications, this.#silence()), this.#timeoutMs);
      const onAbort = (): void => this.#giveUp(publications, ABORTED);
      // Every batch of a lane listens to the same signal.
      setMaxListeners(0, signal);
      signal.addEventListener("abort", onAbort);
      this.#waiting.push(...publications);
      this.#idleTimer?.refresh();
      this.#pump();
    });
  }

  async close(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    clearTimeout(this.#idleTimer);
    this.#opening?.end();
    await session?.connection.close();
  }

  /** Publishes the waiting messages that may go now. */
  #pump(): void {
    const session = this.#session;
    if (!session) {
      if (this.#waiting.length > 0 && !this.#opening) void this.#connect();
      return;
    }
    let started = 0;
    for (const publication of this.#waiting) {
      const isUnproven = publication.message.body.length > session.provenBytes;
      if (session.connection.hasEnded || session.isProbing || (isUnproven && session.unanswered.size > 0)) break;
      session.isProbing = isUnproven;
      started++;
      void this.#publish(session, publication);
    }
    this.#waiting.splice(0, started);
  }

  async #publish(session: Session, publication: Publication): Promise<void> {
    const { client, connection, unanswered } = session;
    const { message } = publication;
    const answerBytes = answerBytesOf(message, client.returnsMessages);
    unanswered.add(publication);
    connection.allowance.expect(answerBytes);
    try {
      const result = await (session.isProbing ? publishWithinLimit(client, message) : client.publish(message));
      connection.allowance.answered(answerBytes);
      if (!unanswered.delete(publication)) return;
      if (result.outcome.status !== "blocked") session.provenBytes = Math.max(session.provenBytes, message.body.length);
      session.isProbing = false;
      publication.settle(result);
    } catch (error) {
      return connection.end(error);
    }
    this.#pump();
  }

  async #connect(): Promise<void> {
    const members = this.#protocol.members();
    // A server that hangs must leave time for the next.
    const timeoutMs = members.length > 1 ? Math.ceil(this.#timeoutMs / 2) : this.#timeoutMs;
    let failure: SendResult | undefined;
    for (const member of members) {
      const connection = new Connection(this.#egress, this.#protocol, member);
      this.#opening = connection;
      const client = await connection.open(timeoutMs);
      if (client) return this.#beginSession(connection, client);
      const cause = await connection.ended;
      if (cause instanceof BrokerRefusal) failure = cause.result;
      failure ??= connection.resultOf(cause);
      if (cause instanceof BrokerRefusal || this.#waiting.length === 0) break;
    }
    this.#opening = undefined;
    for (const { settle } of this.#waiting.splice(0)) settle(failure as SendResult);
  }

  #beginSession(connection: Connection, client: BrokerClient): void {
    const provenBytes = client.safeBodyBytes ?? 0;
    const session: Session = { connection, client, unanswered: new Set(), provenBytes, isProbing: false };
    this.#opening = undefined;
    this.#session = session;
    // An attempt lasts half this long at most, so nothing is in flight when the timer fires.
    this.#idleTimer = setTimeout(() => void this.close(), IDLE_MS).unref();
    void connection.ended.then((cause) => this.#endSession(session, cause));
    this.#pump();
  }

  #endSession(session: Session, cause: unknown): void {
    const unanswered = [...session.unanswered];
    session.unanswered.clear();
    if (this.#session === session) {
      this.#session = undefined;
      clearTimeout(this.#idleTimer);
    }
    if (cause instanceof SizeRefusal && unanswered.length === 1) {
      for (const { message, settle } of unanswered) settle(tooLarge(message, cause.limit));
    } else if (cause instanceof SizeRefusal || cause instanceof Redirect) {
      // With several in flight, the broker's limit must have been lowered. The next connection finds which is too large.
      this.#resend(unanswered);
    } else {
      const result = session.connection.resultOf(cause);
      for (const { settle } of unanswered) settle(result);
      if (cause instanceof BrokerRefusal) for (const { settle } of this.#waiting.splice(0)) settle(result);
    }
    this.#pump();
  }

  #resend(publications: Publication[]): void {
    if (publications.every((publication) => ++publication.resends <= MAX_RESENDS)) {
      this.#waiting = [...publications, ...this.#waiting];
      return;
    }
    const result = failing(`the broker redirected the message more than ${MAX_RESENDS} times`);
    for (const { settle } of [...publications, ...this.#waiting.splice(0)]) settle(result);
  }

  #silence(): SendResult {
    const explained = this.#session?.client.explainSilence?.();
    return explained ?? { outcome: UNREACHABLE, error: describeSilence(this.#timeoutMs) };
  }

  /** A connection that leaves a message unanswered is not used again. */
  #giveUp(publications: Publication[], result: SendResult): void {
    const session = this.#session;
    const given = new Set(publications);
    this.#waiting = this.#waiting.filter((publication) => !given.has(publication));
    if (session && publications.some((publication) => session.unanswered.has(publication))) {
      for (const { settle } of session.unanswered) settle(result);
      session.unanswered.clear();
      session.connection.end();
    }
    for (const { settle } of publications) settle(result);
    this.#pump();
  }
}

async function publishWithinLimit(client: BrokerClient, message: Message): Promise<SendResult> {
  const limit = await client.maxBodyBytes?.();
  if (limit?.bytes !== undefined && message.body.length > limit.bytes) return tooLarge(message, limit);
  return client.publish(message);
}
