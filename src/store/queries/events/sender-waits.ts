// An event's `senderWait` column. In a cluster it first carries the sealed answer to the node where the sender waits.
// That node then replaces it with a record of the wait. Being in the event's row, both go with erasure and retention.
import type { Delivery } from "../../../model/delivery.ts";
import { isSealedAnswer, type WaitRecord } from "../../../model/handler-answer.ts";
import type { EventId, SourceId } from "../../../model/ids.ts";
import { batch, ROW_BYTES, read, write } from "../../query.ts";
import { blockerOf } from "../deliveries/fifo.ts";

export const senderWaitQueries = {
  /** Stores nothing if the wait is over or the event is erased. */
  putAnswer: write(async (session, id: EventId, sealed: string): Promise<void> => {
    await session.db
      .updateTable("events")
      .set({ senderWait: sealed })
      .where("id", "=", id)
      .where("senderWait", "is", null)
      .where("erasedAt", "is", null)
      .execute();
  }),

  /** Leaves the record of a wait as it is. */
  dropAnswer: write(async (session, id: EventId): Promise<void> => {
    await session.db
      .updateTable("events")
      .set({ senderWait: null })
      .where("id", "=", id)
      .where("senderWait", "not like", "{%")
      .execute();
  }),

  sealedAnswer: read(async (session, id: EventId): Promise<string | undefined> => {
    const senderWait = (await session.get("events", [id], ["senderWait"])).get(id)?.senderWait;
    return isSealedAnswer(senderWait) ? senderWait : undefined;
  }),

  record: batch(
    async (session, waits: { id: EventId; sourceId: SourceId; record: WaitRecord }[]): Promise<undefined[]> => {
      const rows = waits.map(({ id, record }) => ({ id, senderWait: JSON.stringify(record) }));
      // Admit updates events in id order too, so the two cannot deadlock.
      await session.update(
        "events",
        rows.sort((a, b) => (a.id < b.id ? -1 : 1)),
      );
      return waits.map(() => undefined);
    },
    () => ROW_BYTES,
    ({ sourceId }) => ({ ownerId: sourceId }),
  ),

  /** Whether the delivery waits behind a FIFO head that has failed, and so will not move soon. */
  isBehindFailedHead: read(
    async (
      session,
      { id, destinationId, orderKey }: Pick<Delivery, "id" | "destinationId" | "orderKey">,
    ): Promise<boolean> => {
      const headId = orderKey === null ? undefined : await blockerOf(session, destinationId, orderKey);
      const head = headId && (await session.get("deliveries", [headId], ["status"])).get(headId);
      return headId !== id && head !== undefined && ["retrying", "dead", "blocked"].includes(head.status);
    },
  ),
};
