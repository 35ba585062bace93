import { z } from "zod";
import { eraseGroups } from "../../erasure/erase-groups.ts";
import { originalIdOf } from "../../model/tombstone.ts";
import { DamagedPackError } from "../../store/errors.ts";
import { findEvent } from "../find.ts";
import { operation } from "../operation.ts";
import { idOf } from "../schemas.ts";
import { eventDetailSchema, presentEventDetail } from "./detail.ts";

export const erase = operation({
  summary: "Erase an event and all its copies",
  description:
    "Erases the original and all its duplicates, given the id of any of them. Removes their bodies, headers, types and " +
    "captured responses, cancels their open deliveries, and leaves tombstones. A later duplicate keeps no content.",
  method: "DELETE",
  path: "/events/{id}",
  scopes: ["write"],
  input: z.strictObject({
    id: idOf("event"),
    dryRun: z.boolean().optional().describe("Only count the copies that it would erase."),
  }),
  output: eventDetailSchema.extend({
    erasedCount: z.int().describe("How many events it erased, this one included; in a dry run, how many it would."),
  }),
  async run(context, { id, dryRun }) {
    const event = await findEvent(context, id);
    const { count: erasedCount, damage } = dryRun
      ? { count: await context.store.events.countUnerased([originalIdOf(event)]), damage: undefined }
      : await eraseGroups(context, [event], { audit: context.auditEntry?.() });
    if (damage) {
      const stays =
        "The event is erased, but its bytes stay in a damaged pack until all of that pack's events are gone.";
      throw new DamagedPackError(`${stays} ${damage.message}`);
    }
    return { ...(await presentEventDetail(context, await findEvent(context, id))), erasedCount };
  },
});
