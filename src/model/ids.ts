import { randomUUID } from "node:crypto";

/** Ids have their own types, so that a source's id cannot be passed as an event's. */
export type Id<Noun extends string> = string & { readonly noun: Noun };
export type WorkspaceId = Id<"workspace">;
export type SourceId = Id<"source">;
export type EventId = Id<"event">;
export type DestinationId = Id<"destination">;
export type RouteId = Id<"route">;
export type DeliveryId = Id<"delivery">;
export type TriggerId = Id<"trigger">;
export type KeyId = Id<"key">;
export type MemberId = Id<"member">;
export type JobId = Id<"job">;
export type AlertId = Id<"alert">;
export type ChannelId = Id<"channel">;
export type NotificationId = Id<"notification">;
export type AuditId = Id<"audit entry">;

export const ID_PATTERN = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/*
 * Lists, paging and replays go by id, so a later id must sort later whatever the wall clock does. An id is normally a
 * UUIDv7, which starts with the wall time. While the wall clock is behind an earlier id, it is a UUIDv8 that starts with
 * a later time, as in a hybrid logical clock, and ends with the wall time:
 *
 *   tttttttt-tttt-7ccc-rrrr-rrrrrrrrrrrr    t: sort time   c: counter
 *   tttttttt-tttt-8ccc-rrrr-rwwwwwwwwwww    r: random      w: wall time
 *
 * store/queries/id-time.ts reads the same layout in SQL.
 */

const MAX_COUNTER = 0xfff;
const MAX_TIME_MS = 2 ** 48 - 1;
const MAX_TRAILING_TIME_MS = 2 ** 44 - 1;
/** A sort time that is ahead of the wall clock runs a little slower than it, so that the wall clock catches up. */
const CATCH_UP_RATE = 0.99;

export class IdGenerator {
  readonly #monotonicMs: () => number;
  #sortMs = -1;
  #prefix = "";
  #counter = 0;
  #version: 7 | 8 = 7;
  /** The last stored id that was ahead of this process's wall clock, and when it was seen. */
  #leader: { sortMs: number; seenAt: number } | undefined;

  constructor(monotonicMs: () => number) {
    this.#monotonicMs = monotonicMs;
  }

  next(nowMs: number): string {
    const earliestMs = this.#counter < MAX_COUNTER ? this.#sortMs : this.#sortMs + 1;
    const sortMs = Math.max(nowMs, earliestMs, this.#leaderMs(nowMs));
    if (sortMs === this.#sortMs) this.#counter++;
    else if (sortMs === nowMs) this.#moveTo(sortMs, 7, 0);
    // Version 8 has few random bits. A random start for its counter makes up for them.
    else this.#moveTo(sortMs, 8, Math.floor((Math.random() * MAX_COUNTER) / 2));
    if (sortMs !== nowMs) this.#version = 8;

    const head = `${this.#prefix}-${(this.#version * 0x1000 + this.#counter).toString(16)}`;
    // The tail of a version 4 UUID has the same variant bits, and 62 random ones.
    const random = randomUUID().slice(18);
    if (this.#version === 7) return head + random;
    return head + random.slice(0, 7) + Math.min(nowMs, MAX_TRAILING_TIME_MS).toString(16).padStart(11, "0");
  }

  /** Makes later ids sort after one that another node made, or an earlier run. */
  follow(id: string, nowMs: number): void {
    const sortMs = sortTimeOf(id);
    if (sortMs <= nowMs || sortMs < Math.max(this.#sortMs, this.#leaderMs(nowMs) + 1)) return;
    this.#leader = { sortMs: sortMs + 1, seenAt: this.#monotonicMs() };
  }

  /** An estimate of the sort time on the node that is furthest ahead. It keeps ids in order between two polls. */
  #leaderMs(nowMs: number): number {
    if (!this.#leader) return -1;
    const leaderMs = this.#leader.sortMs + Math.floor((this.#monotonicMs() - this.#leader.seenAt) * CATCH_UP_RATE);
    if (leaderMs <= nowMs) this.#leader = undefined;
    return leaderMs;
  }

  #moveTo(sortMs: number, version: 7 | 8, counter: number): void {
    this.#sortMs = sortMs;
    this.#prefix = timePrefix(sortMs);
    this.#version = version;
    this.#counter = counter;
  }
}

const newGenerator = (): IdGenerator => new IdGenerator(() => performance.now());
let generator = newGenerator();

/** Forgets the ids made so far. Test files share this module, and one file's fake clock must not affect the next. */
export function resetIdGenerator(): void {
  generator = newGenerator();
}

/** An id that holds the given time, and sorts after every id that this thread has made or followed. */
export function newId<T extends Id<string>>(nowMs: number): T {
  return generator.next(nowMs) as T;
}

export function followId(id: string | null, nowMs: number): void {
  if (id) generator.follow(id, nowMs);
}

/** Sorts before every id made at or after the time. An earlier id may sort after it too: see `madeWithin`. */
export function idFloor<T extends Id<string>>(timeMs: number): T {
  return `${timePrefix(Math.min(Math.max(timeMs, 0), MAX_TIME_MS))}-0000-0000-000000000000` as T;
}

/** The wall time at which the id was made. */
export function timeOfId(id: Id<string>): number {
  return id[14] === "8" ? Number.parseInt(id.slice(25), 16) : sortTimeOf(id);
}

export function sortTimeOf(id: string): number {
  return Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
}

function timePrefix(timeMs: number): string {
  const hex = timeMs.toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}`;
}
