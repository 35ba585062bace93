import type { EventId } from "../../../model/ids.ts";
import { batch } from "../../query.ts";
import type { Session } from "../../session.ts";
import { type PackChange, packsFrom } from "./prepare.ts";

/** The id of the `meta` row whose lock lets only one change of packs commit at a time. */
const PACKING_LOCK = "packing";
/** About what deleting a pack adds to a commit. */
const REPLACED_BYTES = 64 * 1024;

/** Changes join the group commit, so that senders do not wait for an extra fsync. */
export const commitChange = batch(
  async (session, changes: PackChange[]): Promise<boolean[]> => {
    const applied: boolean[] = [];
    for (const change of changes) applied.push(await applyChange(session, change));
    return applied;
  },
  ({ packs, replacedIds }) => packs.reduce((sum, { rawBytes }) => sum + rawBytes, replacedIds.length * REPLACED_BYTES),
  ({ workspaceId }) => ({ workspaceId, ownerId: PACKING_LOCK }),
);

/**
 * Applies a change in one transaction, so a request is never in neither place. Returns false, and writes nothing, if
 * the store has moved on since the change was prepared.
 *
 * A request that was removed meanwhile needs no check if it was already packed: its row in `removedRequests` is not
 * among those that this change settles, so the new pack is rewritten in its turn.
 */
async function applyChange(session: Session, change: PackChange): Promise<boolean> {
  const { db } = session;
  const { looseIds, maskable } = change;
  await session.lock("meta", [PACKING_LOCK]);
  const [serverId, replaced, fits, looseCount, masked] = await Promise.all([
    session.serverId(),
    session.get("packs", change.replacedIds, ["id"]),
    overlapsNoOtherPack(session, change),
    lockLoose(session, looseIds),
    session.get(
      "requests",
      maskable.map(({ id }) => id),
      ["context"],
    ),
  ]);
  const isUnchanged =
    serverId === change.serverId &&
    looseCount === looseIds.length &&
    maskable.every(({ id, context }) => masked.get(id)?.context === context);
  if (!fits || !isUnchanged || replaced.size < change.replacedIds.length) return false;

  if (change.scrubs) session.scrubDeletions("soon");
  // The deletions come first, so that the new packs fill the pages that they free.
  await Promise.all([
    db.deleteFrom("packs").where("id", "in", session.list(change.replacedIds)).execute(),
    db.deleteFrom("requests").where("id", "in", session.list(looseIds)).execute(),
    db.deleteFrom("removedRequests").where("id", "in", session.list(change.removedIds)).execute(),
  ]);
  await session.insert("packs", change.packs);
  return true;
}

async function overlapsNoOtherPack(
  session: Session,
  { workspaceId, replacedIds, packs }: PackChange,
): Promise<boolean> {
  const [first, last] = [packs[0], packs.at(-1)];
  if (!first || !last) return true;
  const later = await packsFrom(session, workspaceId, first.firstId, replacedIds.length + 1);
  return later.every(({ id, firstId }) => replacedIds.includes(id) || firstId > last.lastId);
}

/** Counts these loose requests. A row that another transaction is changing is left out, to rule out deadlocks. */
async function lockLoose(session: Session, ids: EventId[]): Promise<number> {
  if (ids.length === 0) return 0;
  const locked = session.db
    .selectFrom("requests")
    .select("id")
    .where("id", "in", session.list(ids))
    .$if(session.dialect === "postgres", (query) => query.forUpdate().skipLocked());
  const counted = session.db.selectFrom(locked.as("locked")).select(({ fn }) => fn.countAll<number>().as("count"));
  return (await counted.executeTakeFirstOrThrow()).count;
}
