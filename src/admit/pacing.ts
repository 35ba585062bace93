import { Rush } from "./rush.ts";

const EVENTS_AT_ONCE = 256;
/** Senders share admit's commits, so in a rush those are kept short. */
const EVENTS_AT_ONCE_IN_RUSH = 128;
const ADMITTED_PER_CAPTURE = 1 / 6;
/** A small batch costs much more than its events do, so a rush charges it as this many. */
const MIN_EVENTS_CHARGED = 16;
const MAX_EVENTS_AHEAD = 1024;
/** As much as one delivery lane keeps. */
const MAX_EVENTS_AHEAD_OF_A_LANE = 512;
/** A batch that takes longer is waiting for a receiver or a key server, and must not keep other sources waiting. */
const MAX_TURN_MS = 100;

/** One lane's standing with `Pacing`, which alone changes it. */
export interface Share {
  eventsAhead: number;
}

/** A lane's leave to admit one batch. */
export interface Turn {
  readonly maxEvents: number;
  /** Says how large the batch is. */
  took(events: number): void;
  /** Says that none of its deliveries is still waiting in memory. */
  end(): void;
}

/**
 * Gives admit lanes their turns, in the order they ask, so that admit gets in the way of neither neighbour.
 * - In a rush, capture comes first: a sender that times out may never retry, whereas a stored event only waits.
 * - Admit is quicker than delivery. If it ran far ahead, the delivery lanes would read each event from the store again.
 */
export class Pacing {
  readonly #rush = new Rush(() => this.#giveTurns());
  readonly #waiting: { lane: Share; resolve(turn: Turn | undefined): void }[] = [];
  #eventsAhead = 0;
  /** How many events a rush lets through. A lane takes a whole batch on any credit, and the debt delays the next. */
  #credit = 0;

  get inRush(): boolean {
    return this.#rush.isOn;
  }

  /** `waitedMs` is how long the sender waited for the commit. */
  captured(waitedMs: number): void {
    this.#rush.captured(waitedMs);
    this.#credit = Math.min(this.#credit + ADMITTED_PER_CAPTURE, EVENTS_AT_ONCE_IN_RUSH);
    this.#giveTurns();
  }

  /** Resolves with nothing if the lane withdraws. */
  turnFor(lane: Share): Promise<Turn | undefined> {
    return new Promise((resolve) => {
      this.#waiting.push({ lane, resolve });
      this.#giveTurns();
    });
  }

  withdraw(lane: Share): void {
    const at = this.#waiting.findIndex((waiter) => waiter.lane === lane);
    if (at >= 0) this.#waiting.splice(at, 1)[0]?.resolve(undefined);
  }

  #giveTurns(): void {
    const { inRush } = this;
    const maxEvents = inRush ? EVENTS_AT_ONCE_IN_RUSH : EVENTS_AT_ONCE;
    while (this.#eventsAhead + maxEvents <= MAX_EVENTS_AHEAD && (!inRush || this.#credit > 0)) {
      const at = this.#waiting.findIndex(({ lane }) => lane.eventsAhead + maxEvents <= MAX_EVENTS_AHEAD_OF_A_LANE);
      const [next] = at < 0 ? [] : this.#waiting.splice(at, 1);
      if (!next) return;
      next.resolve(this.#start(next.lane, maxEvents));
    }
  }

  /** Until its size is known, a batch counts as a full one. */
  #start(lane: Share, maxEvents: number): Turn {
    let ahead = 0;
    const setAhead = (events: number): void => {
      this.#eventsAhead += events - ahead;
      lane.eventsAhead += events - ahead;
      ahead = events;
    };
    setAhead(maxEvents);
    const lowerTo = (events: number): void => {
      if (events >= ahead) return;
      setAhead(events);
      if (ahead === 0) clearTimeout(expiry);
      this.#giveTurns();
    };
    const expiry = setTimeout(lowerTo, MAX_TURN_MS, 0);
    return {
      maxEvents,
      took: (events) => {
        if (this.inRush) this.#credit -= Math.max(events, MIN_EVENTS_CHARGED);
        lowerTo(events);
      },
      end: () => lowerTo(0),
    };
  }
}
