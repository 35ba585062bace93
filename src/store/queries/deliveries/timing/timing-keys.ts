import type { Delivery, Skip } from "../../../../model/delivery.ts";
import type { DeliveryId, EventId } from "../../../../model/ids.ts";
import { type DeliveryTiming, type Ranking, rankingsOf } from "../../../../model/timing/delivery-timing.ts";
import { isHigher } from "../../../../model/timing/version.ts";
import { distinct } from "../../../../runtime/collections.ts";
import type { TimingKey } from "../../../schema.ts";
import type { Session } from "../../../session.ts";

/** A delivery's hold on its keys, to be removed. */
export interface ForgottenKeys {
  id: DeliveryId;
  timing: DeliveryTiming;
}

/**
 * One transaction's view of the table `timingKeys`, which names the **holder** of each key: its highest-ranked delivery.
 * Unauthenticated events have a row of their own for each key, so that they cannot outrank an authenticated event.
 * A key belongs to one route, so the lock on that route's destination covers its rows.
 */
export class TimingKeys {
  readonly #rows: Map<string, TimingKey>;
  readonly #changed = new Map<string, TimingKey>();

  private constructor(rows: Map<string, TimingKey>) {
    this.#rows = rows;
  }

  static async load(session: Session, timings: DeliveryTiming[]): Promise<TimingKeys> {
    const ids = timings.flatMap(rankingsOf).flatMap(({ key }) => [rowIdOf(key, false), rowIdOf(key, true)]);
    return new TimingKeys(await session.get("timingKeys", distinct(ids)));
  }

  all(): TimingKey[] {
    return [...this.#rows.values()];
  }

  /** The row of events that are as trusted as this one. */
  own({ key }: Ranking, { unauthenticated }: DeliveryTiming): TimingKey | undefined {
    return this.#rows.get(rowIdOf(key, unauthenticated));
  }

  /** The rows whose holders may outrank this event. */
  above({ key }: Ranking, { unauthenticated }: DeliveryTiming): TimingKey[] {
    return this.#find(key, unauthenticated ? [false, true] : [false]);
  }

  /** The rows whose holders this event may outrank. */
  below({ key }: Ranking, { unauthenticated }: DeliveryTiming): TimingKey[] {
    return this.#find(key, unauthenticated ? [true] : [false, true]);
  }

  /** The decision to skip the event, if another holds its key with a higher rank. */
  outranked(id: EventId, timing: DeliveryTiming, rule: "debounce" | "stale"): Skip | undefined {
    const ranking = timing[rule];
    const row =
      ranking &&
      this.above(ranking, timing).find(({ eventId, rank }) => eventId !== id && isHigher(rank, ranking.rank));
    return row && { skipReason: rule === "stale" ? "stale" : "superseded", supersededBy: row.eventId };
  }

  /** Makes the delivery its key's holder. */
  take(ranking: Ranking, timing: DeliveryTiming, { id, eventId }: Delivery, burst: Burst = NO_BURST): void {
    const startedRank = this.own(ranking, timing)?.startedRank ?? null;
    const rowId = rowIdOf(ranking.key, timing.unauthenticated);
    this.put({ id: rowId, deliveryId: id, eventId, rank: ranking.rank, startedRank, ...burst });
  }

  put(row: TimingKey): void {
    this.#rows.set(row.id, row);
    this.#changed.set(row.id, row);
  }

  save(session: Session): Promise<void> {
    return session.upsert("timingKeys", [...this.#changed.values()]);
  }

  #find(key: string, classes: boolean[]): TimingKey[] {
    return classes.flatMap((unauthenticated) => this.#rows.get(rowIdOf(key, unauthenticated)) ?? []);
  }
}

export type Burst = Pick<TimingKey, "firstId" | "openedAt" | "closesAt">;
const NO_BURST: Burst = { firstId: null, openedAt: null, closesAt: null };

/** Removes what `timingKeys` holds of these deliveries. */
export async function forgetKeys(session: Session, forgotten: ForgottenKeys[]): Promise<void> {
  const keys = await TimingKeys.load(
    session,
    forgotten.map(({ timing }) => timing),
  );
  const held: string[] = [];
  for (const { id, timing } of forgotten) {
    for (const ranking of rankingsOf(timing)) {
      const row = keys.own(ranking, timing);
      if (row?.deliveryId === id) held.push(row.id);
      // The holder's rank is at least as high, so it still stops every lower rank.
      else if (row?.startedRank === ranking.rank) keys.put({ ...row, startedRank: row.rank });
    }
  }
  await keys.save(session);
  if (held.length > 0) await session.db.deleteFrom("timingKeys").where("id", "in", session.list(held)).execute();
}

function rowIdOf(key: string, unauthenticated: boolean | undefined): string {
  return unauthenticated ? `${key}?` : key;
}
