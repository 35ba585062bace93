import type { StoredEvent } from "../../../model/event.ts";
import type { Session } from "../../session.ts";

/**
 * Deletes these events' loose requests, and notes that their packs must be rewritten without them. Rewriting takes too
 * long for the caller's transaction. No read returns a packed request once its event is erased or deleted.
 */
export async function removeRequests(
  session: Session,
  events: Pick<StoredEvent, "id" | "workspaceId">[],
  cause: "erased" | "expired",
): Promise<void> {
  if (events.length === 0) return;
  const erased = cause === "erased" ? 1 : 0;
  await session.insert(
    "removedRequests",
    events.map(({ id, workspaceId }) => ({ id, workspaceId, erased })),
  );
  await session.db
    .deleteFrom("requests")
    .where("id", "in", session.list(events.map(({ id }) => id)))
    .execute();
}
