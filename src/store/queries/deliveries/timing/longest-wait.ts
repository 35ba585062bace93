import { DUE_AT_ONCE } from "../../../../model/delivery.ts";
import { type DeliveryId, timeOfId } from "../../../../model/ids.ts";
import { read } from "../../../query.ts";

export interface Wait {
  id: DeliveryId;
  since: number;
}

/**
 * The open delivery that has waited longest, not counting the time for which its route held it on purpose. That is the
 * destination's oldest, unless the oldest has timing rules. Undefined if no delivery has fallen due.
 */
export const longestWait = read(async (session, oldestOpenId: DeliveryId, now: number): Promise<Wait | undefined> => {
  const oldest = (await session.get("deliveries", [oldestOpenId])).get(oldestOpenId);
  if (!oldest?.timing) return { id: oldestOpenId, since: timeOfId(oldestOpenId) };

  session.keepToIndexOrder();
  const { db } = session;
  const first = db
    .selectFrom("deliveries")
    .select(["id", "dueAt"])
    .where("destinationId", "=", oldest.destinationId)
    .limit(1);
  const queued = first.where("status", "=", "queued").orderBy("dueAt").orderBy("priority").orderBy("position");
  const [immediate, delayed, retrying] = await Promise.all([
    queued.where("dueAt", "=", DUE_AT_ONCE).executeTakeFirst(),
    queued.where("dueAt", ">", DUE_AT_ONCE).where("dueAt", "<=", now).executeTakeFirst(),
    first.where("status", "=", "retrying").orderBy("id").executeTakeFirst(),
  ]);
  const attempts = db.selectFrom("attempts").select("startedAt").where("number", "=", 1);
  const firstAttempt = retrying && (await attempts.where("deliveryId", "=", retrying.id).executeTakeFirst());
  const waits = [
    immediate && { id: immediate.id, since: timeOfId(immediate.id) },
    delayed && { id: delayed.id, since: delayed.dueAt as number },
    retrying && { id: retrying.id, since: firstAttempt?.startedAt ?? timeOfId(retrying.id) },
  ];
  return waits.filter((wait) => wait !== undefined).sort((a, b) => a.since - b.since)[0];
});
