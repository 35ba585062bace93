import type { Clock } from "../../../runtime/clock.ts";
import { DAY_MS, MINUTE_MS } from "../../../runtime/time.ts";
import type { SendResult } from "../../sink.ts";

export interface Token {
  value: string;
  /** Undefined if the issuer did not say. */
  lifetimeMs: number | undefined;
}

const UNKNOWN_LIFETIME_MS = 5 * MINUTE_MS;
/** A token is replaced this long before it expires, or at half its lifetime if that is later. */
const MARGIN_MS = MINUTE_MS;

/** One destination's token. Attempts that need a new token at the same time share one request for it. */
export class TokenCache {
  readonly #fetch: (signal: AbortSignal) => Promise<Token | SendResult>;
  readonly #clock: Pick<Clock, "monotonicMs">;
  #current: { value: string; staleAtMs: number } | undefined;
  #fetching: Promise<string | SendResult> | undefined;

  constructor(fetch: (signal: AbortSignal) => Promise<Token | SendResult>, clock: Pick<Clock, "monotonicMs">) {
    this.#fetch = fetch;
    this.#clock = clock;
  }

  get(): string | undefined {
    return this.#current && this.#clock.monotonicMs() < this.#current.staleAtMs ? this.#current.value : undefined;
  }

  /** Returns a new token, or the result of an attempt that could not get one. */
  refresh(signal: AbortSignal): Promise<string | SendResult> {
    this.#fetching ??= this.#fetchAndKeep(signal).finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  /** Forgets a token that the receiver refused, unless another attempt has replaced it already. */
  reject(value: string): void {
    if (this.#current?.value === value) this.#current = undefined;
  }

  async #fetchAndKeep(signal: AbortSignal): Promise<string | SendResult> {
    const askedAtMs = this.#clock.monotonicMs();
    const token = await this.#fetch(signal);
    if ("outcome" in token) return token;
    const lifetimeMs = Math.min(token.lifetimeMs ?? UNKNOWN_LIFETIME_MS, DAY_MS);
    this.#current = { value: token.value, staleAtMs: askedAtMs + Math.max(lifetimeMs - MARGIN_MS, lifetimeMs / 2) };
    return token.value;
  }
}
