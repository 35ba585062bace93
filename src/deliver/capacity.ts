/** What one lane holds of the whole. */
export interface Holding {
  attempts: number;
  bytes: number;
  /** False until the receiver has answered, and again once it is down for lack of answers. */
  answers: boolean;
}

/** A lane may hold this share of the sockets that are still free. */
const SHARE_OF_FREE_SOCKETS = 0.25;
/** This share of the whole is only for lanes that hold nothing yet. */
const RESERVED_SHARE = 0.25;
/** Receivers that do not answer get no more than their first socket once this share of the whole is in use. */
const UNANSWERED_SHARE = 0.25;

/**
 * The one bound on sockets and body bytes in flight, over all destinations. A lane's share shrinks with what is
 * left, and the reserve lets a healthy destination start even when hanging ones have taken all the rest.
 */
export class Capacity {
  #freeSockets: number;
  #freeBytes: number;
  readonly #totalSockets: number;
  readonly #totalBytes: number;
  readonly #waiting = new Map<Holding, { bytes: number; onRoom(): void }>();
  #wakeScheduled = false;

  constructor(sockets: number, bytes: number) {
    this.#freeSockets = sockets;
    this.#freeBytes = bytes;
    this.#totalSockets = sockets;
    this.#totalBytes = bytes;
  }

  /** How many sockets a lane may hold, as things stand. */
  socketLimit({ answers }: Holding): number {
    const freeBeyond = (share: number): number => this.#freeSockets - this.#totalSockets * share;
    const share = Math.ceil(freeBeyond(RESERVED_SHARE) * SHARE_OF_FREE_SOCKETS);
    const limit = answers ? share : Math.min(share, freeBeyond(1 - UNANSWERED_SHARE));
    return Math.max(limit, Math.min(this.#freeSockets, 1));
  }

  /** How many more sockets a lane may take. If none, `onRoom` is called once it may. */
  spareSockets(holding: Holding, onRoom: () => void): number {
    const spare = Math.max(0, this.socketLimit(holding) - holding.attempts);
    if (spare === 0) this.#waiting.set(holding, { bytes: 0, onRoom });
    return spare;
  }

  /** If there is no room, `onRoom` is called once there is. */
  tryTake(holding: Holding, bytes: number, onRoom: () => void): boolean {
    const fits = this.#fits(holding, bytes);
    if (fits) this.#move(holding, 1, bytes);
    else this.#waiting.set(holding, { bytes, onRoom });
    return fits;
  }

  release(holding: Holding, bytes: number): void {
    this.#move(holding, -1, -bytes);
    if (this.#waiting.size === 0 || this.#wakeScheduled) return;
    this.#wakeScheduled = true;
    setImmediate(() => {
      this.#wakeScheduled = false;
      for (const [waiter, { bytes, onRoom }] of [...this.#waiting]) {
        if (this.#fits(waiter, bytes) && this.#waiting.delete(waiter)) onRoom();
      }
    });
  }

  #fits(holding: Holding, bytes: number): boolean {
    const free = this.#freeBytes - (holding.attempts > 0 ? this.#totalBytes * RESERVED_SHARE : 0);
    // A body stored under a higher limit than today's must still be able to leave.
    return (
      holding.attempts < this.socketLimit(holding) && holding.bytes + Math.min(bytes, this.#totalBytes / 2) <= free
    );
  }

  #move(holding: Holding, attempts: number, bytes: number): void {
    holding.attempts += attempts;
    holding.bytes += bytes;
    this.#freeSockets -= attempts;
    this.#freeBytes -= bytes;
  }
}
