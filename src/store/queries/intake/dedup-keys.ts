import { sql } from "kysely";
import type { WantedKey } from "../../../model/admission.ts";
import { type EventId, sortTimeOf } from "../../../model/ids.ts";
import { type ClockJump, MIN_JUMP_MS } from "../../../runtime/clock-jump.ts";
import { DAY_MS } from "../../../runtime/time.ts";
import { write } from "../../query.ts";
import type { KeyHolder } from "../../schema.ts";
import type { Session } from "../../session.ts";

interface KeyedEvent {
  id: EventId;
  receivedAt: number;
  /** Whether the event passed verification. */
  vouched: boolean;
}

/**
 * Windows are measured between `receivedAt` times, so a key must be kept past its window for copies that are admitted
 * late.
 */
const SWEEP_SLACK_MS = DAY_MS;

/**
 * The dedup keys and nonces of one admit transaction, which are rows of the `claims` table. The transaction has locked
 * their sources, so no other admit can write them.
 */
export class DedupKeys {
  readonly #held: Map<string, KeyHolder>;
  readonly #taken = new Map<string, KeyHolder>();

  private constructor(held: Map<string, KeyHolder>) {
    this.#held = held;
  }

  static async load(session: Session, ids: string[]): Promise<DedupKeys> {
    return new DedupKeys(await session.get("claims", ids));
  }

  /**
   * Loads keys for a dry run, which must find duplicates among its own events without taking their real keys. The keys
   * that it takes are stored under ids that start with `prefix`, and expire like any others.
   */
  static async loadForPreview(session: Session, ids: string[], prefix: string): Promise<DedupKeys> {
    const held = await session.get("claims", ids);
    const previewed = await session.get(
      "claims",
      ids.map((id) => prefix + id),
    );
    for (const row of previewed.values()) held.set(row.id.slice(prefix.length), row);
    return new DedupKeys(held);
  }

  /**
   * If an earlier event holds the key, returns that holder. Otherwise this event takes the key, and the result is
   * undefined.
   */
  take(wanted: WantedKey, event: KeyedEvent, now: number, clockJump?: ClockJump): KeyHolder | undefined {
    const holder = this.#held.get(wanted.id);
    if (holder && holder.eventId !== event.id) {
      // A verified event takes the key from an unverified one, so that a stranger's copy cannot suppress the genuine
      // event.
      const outranked = event.vouched && !holder.vouched;
      const ageMs = event.receivedAt - holder.receivedAt;
      const trueAgeMs = clockJump && wasStampedBehind(holder, clockJump) ? ageMs - clockJump.byMs : ageMs;
      if (!outranked && Math.min(Math.abs(ageMs), Math.abs(trueAgeMs)) < wanted.windowMs) return holder;
      // A re-verified event that is older than the holder's window does not take the key, because the holder's retries
      // still need it.
      if (!outranked && event.receivedAt < holder.receivedAt) return undefined;
    }
    const row: KeyHolder = {
      id: wanted.id,
      eventId: event.id,
      receivedAt: event.receivedAt,
      vouched: event.vouched ? 1 : 0,
      bodyHash: wanted.bodyHash ?? null,
      erased: 0,
      sweepAt: Math.min(now + wanted.windowMs + (wanted.keptMs ?? 0) + SWEEP_SLACK_MS, Number.MAX_SAFE_INTEGER),
    };
    this.#held.set(row.id, row);
    this.#taken.set(row.id, row);
    return undefined;
  }

  /** The events that hold one of the loaded keys and were erased. */
  erasedHolders(): EventId[] {
    return [...this.#held.values()].filter(({ erased }) => erased === 1).map(({ eventId }) => eventId);
  }

  savePreview(session: Session, prefix: string, sweepAt: number): Promise<void> {
    const rows = [...this.#taken.values()].map((row) => ({ ...row, id: prefix + row.id, sweepAt }));
    return session.upsert("claims", rows);
  }

  save(session: Session): Promise<void> {
    return session.upsert("claims", [...this.#taken.values()]);
  }
}

/**
 * Whether the key was stored while the wall clock was behind, and this jump then corrected the clock.
 *
 * The evidence is the event's id. Ids never go backwards, so a sort time well after `receivedAt` shows that the clock
 * had been set back. A jump alone proves nothing: the clock also jumps when a machine wakes from sleep, and then the
 * time has really passed.
 */
function wasStampedBehind({ eventId, receivedAt }: KeyHolder, { byMs, seenAt }: ClockJump): boolean {
  const earlierReading = sortTimeOf(eventId);
  return (
    earlierReading - receivedAt > MIN_JUMP_MS && Math.max(earlierReading, receivedAt + byMs) <= seenAt + MIN_JUMP_MS
  );
}

/**
 * Deletes the expired keys among the next `limit` after `after`. Returns where to go on, or undefined at the end.
 *
 * The sweep walks the table in its own order. With random ids, deleting in order of expiry would write a page for each
 * key, and would need one more index. A key that only looks expired, because it was stored while the clock was behind,
 * gets its true times instead.
 */
export const sweepKeys = write(
  async (session, after: string, limit: number, now: number, jump?: ClockJump): Promise<string | undefined> => {
    const { db } = session;
    session.keepToIndexOrder();
    const later = db.selectFrom("claims").select("id").where("id", ">", after).orderBy("id");
    const last = await later
      .limit(1)
      .offset(limit - 1)
      .executeTakeFirst();
    // Admit may renew a key meanwhile, so every statement tests the expiry itself.
    const isExpired = sql<boolean>`id > ${after} ${last ? sql`and id <= ${last.id}` : sql``} and "sweepAt" <= ${now}`;
    if (jump) {
      const expired = await db.selectFrom("claims").selectAll().where(isExpired).execute();
      await db
        .updateTable("claims")
        .set((column) => ({
          receivedAt: column("receivedAt", "+", jump.byMs),
          sweepAt: column("sweepAt", "+", jump.byMs),
        }))
        .where("id", "in", session.list(expired.filter((row) => wasStampedBehind(row, jump)).map(({ id }) => id)))
        .where("sweepAt", "<=", now)
        .execute();
    }
    await db.deleteFrom("claims").where(isExpired).execute();
    return last?.id;
  },
);
