import type { ServerResponse } from "node:http";
import type { WaitResult } from "../model/handler-answer.ts";
import type { EventId, SourceId } from "../model/ids.ts";
import type { Source } from "../model/settings.ts";
import type { HandlerAnswers } from "../responding/handler-answers.ts";
import { getOrCreate } from "../runtime/collections.ts";
import { socketBounds } from "../runtime/descriptors.ts";
import { type Account, FairBudget } from "../runtime/fair-budget.ts";
import type { Reply } from "./answers.ts";

const MAX_SLOTS = 2048;
/** Waiting senders may hold this share of the incoming connections. */
const SHARE_OF_CONNECTIONS = 1 / 4;
/** A waiting sender takes one slot, and one more for each this many bytes of its request and of its answer. */
const BYTES_PER_SLOT = 32 * 1024;
/** A sender that has not read its answer after this long is disconnected, which frees the answer's memory. */
const READ_ANSWER_WITHIN_MS = 10_000;

export interface Wait {
  source: Source;
  eventId: EventId;
  response: ServerResponse;
  requestBytes: number;
  /** On the clock of `performance.now`, because the sender's own deadline ignores the wall clock. */
  startedAtMs: number;
  waitMs: number;
  result: Promise<WaitResult>;
}

/** Holds senders until their handler answers. The slots are shared by workspace first, and then by source. */
export class WaitingSenders {
  readonly #answers: Pick<HandlerAnswers, "record">;
  readonly #slots = new FairBudget(Math.min(MAX_SLOTS, socketBounds().incoming * SHARE_OF_CONNECTIONS));
  readonly #accounts = new Map<SourceId, Account>();
  readonly #heldMs = new WeakMap<ServerResponse, number>();

  constructor(answers: Pick<HandlerAnswers, "record">) {
    this.#answers = answers;
  }

  /** How long the response was held back for a handler, after it could have been acknowledged. */
  heldMsOf(response: ServerResponse): number {
    return this.#heldMs.get(response) ?? 0;
  }

  /** Resolves to the handler's answer, or to undefined if the sender must get the usual one. */
  async hold(wait: Wait): Promise<Reply | undefined> {
    const { source, eventId, response, startedAtMs } = wait;
    const account = getOrCreate(this.#accounts, source.id, () => this.#slots.open(source.workspaceId));
    const slots = slotsFor(wait.requestBytes);
    let result: WaitResult = "busy";
    if (account.tryTake(slots)) {
      const heldFromMs = performance.now();
      result = await untilDeadline(wait);
      this.#heldMs.set(response, performance.now() - heldFromMs);
      account.release(slots);
    }
    // Senders that read nothing could otherwise each turn one slot into a whole answer's worth of memory.
    if (typeof result !== "string" && slotsFor(result.answer.body.length) > Math.max(slots, account.availableBytes))
      result = "busy";
    if (!response.req.socket.writable) result = "sender_left";

    const waitedMs = Math.round(performance.now() - startedAtMs);
    if (typeof result === "string") {
      this.#answers.record(source, eventId, { outcome: result, waitedMs });
      return undefined;
    }
    const { destinationId, answer } = result;
    const { status, contentType, body } = answer;
    this.#answers.record(source, eventId, { outcome: "relayed", waitedMs, destinationId, statusCode: status });
    chargeUntilRead(account, slotsFor(body.length), response);
    // Node refuses to send a header with some of the characters that a receiver's header may have.
    return { status, headers: contentType ? { "content-type": contentType.replace(/[^ -~]/g, " ") } : {}, body };
  }
}

function slotsFor(bytes: number): number {
  return 1 + Math.floor(bytes / BYTES_PER_SLOT);
}

/** A sender that hangs up frees its slots at once. */
function untilDeadline({ result, response, startedAtMs, waitMs }: Wait): Promise<WaitResult> {
  if (!response.req.socket.writable) return Promise.resolve("sender_left");
  return new Promise((resolve) => {
    const end = (found: WaitResult): void => {
      clearTimeout(timer);
      resolve(found);
    };
    const timer = setTimeout(end, Math.max(0, startedAtMs + waitMs - performance.now()), "timeout");
    response.once("close", () => end("sender_left"));
    void result.then(end);
  });
}

/** Senders that do not read their answers use up their source's slots, so that no more of them wait. */
function chargeUntilRead(account: Account, slots: number, response: ServerResponse): void {
  account.take(slots);
  const release = (): void => {
    clearTimeout(timer);
    response.off("close", release);
    account.release(slots);
  };
  const timer = setTimeout(() => {
    release();
    response.req.socket.destroy();
  }, READ_ANSWER_WITHIN_MS).unref();
  response.on("close", release);
}
