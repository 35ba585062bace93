import ipaddr from "ipaddr.js";
import type { Clock } from "../../runtime/clock.ts";
import { MINUTE_MS } from "../../runtime/time.ts";

export const MAX_GUESSES = 10;
export const GUESS_WINDOW_MS = MINUTE_MS;
const MAX_CLIENTS = 10_000;

/**
 * A fixed-window rate limit on each client's wrong keys. Only distinct keys count, so a script that retries one revoked
 * key never reaches the limit.
 */
export class GuessLimit {
  readonly #clock: Pick<Clock, "monotonicMs">;
  /** Oldest first. */
  readonly #clients = new Map<string, { endsAt: number; guesses: Set<string> }>();

  constructor(clock: Pick<Clock, "monotonicMs">) {
    this.#clock = clock;
  }

  isReached(address: string): boolean {
    if (this.#clients.size === 0) return false;
    const window = this.#clients.get(clientOf(address));
    return window !== undefined && window.endsAt > this.#clock.monotonicMs() && window.guesses.size >= MAX_GUESSES;
  }

  count(address: string, keyHash: string): void {
    const now = this.#clock.monotonicMs();
    for (const [client, { endsAt }] of this.#clients) {
      if (endsAt > now && this.#clients.size <= MAX_CLIENTS) break;
      this.#clients.delete(client);
    }
    const client = clientOf(address);
    const window = this.#clients.get(client) ?? { endsAt: now + GUESS_WINDOW_MS, guesses: new Set() };
    window.guesses.add(keyHash);
    this.#clients.set(client, window);
  }
}

/** IPv6 addresses are grouped by /64, because one subscriber usually controls that whole prefix. */
export function clientOf(address: string): string {
  if (!ipaddr.IPv6.isValid(address)) return address;
  const parsed = ipaddr.process(address);
  return parsed instanceof ipaddr.IPv6 ? parsed.parts.slice(0, 4).join(":") : parsed.toString();
}
