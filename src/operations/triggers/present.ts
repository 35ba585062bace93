import { z } from "zod";
import { type Bookmark, recall } from "../../feed/bookmark.ts";
import { walkUnread } from "../../feed/unread.ts";
import { storedFilterSchema } from "../../filters/stored-filter.ts";
import { timeOfId } from "../../model/ids.ts";
import { START_POINTS, type Trigger } from "../../model/settings.ts";
import { rfc3339 } from "../../runtime/time.ts";
import type { Context } from "../operation.ts";
import { actorSchema, timeOutput } from "../schemas.ts";

export const triggerSchema = z.object({
  id: z.string(),
  name: z.string(),
  sourceId: z.string(),
  filter: storedFilterSchema.nullable(),
  startAt: z.enum(START_POINTS),
  backlog: z.int().describe("How many events its consumer has yet to acknowledge, of those that pass its filter."),
  backlogIsPartial: z.boolean().describe("Counting stopped at 10,000 events or one second, so there may be more."),
  createdBy: actorSchema.nullable().describe("Null if version 0.1.0 made it."),
  createdAt: timeOutput,
});

export function bookmarkOf({ id, workspaceId }: Trigger): Bookmark {
  return { ownerId: id, workspaceId, name: "trigger" };
}

export function presentTriggers(context: Context, triggers: Trigger[]): Promise<z.output<typeof triggerSchema>[]> {
  return Promise.all(
    triggers.map(async (trigger) => {
      const { id, name, sourceId, filter, startAt, start, createdBy } = trigger;
      const { position } = (await recall(context.store, bookmarkOf(trigger))) ?? start;
      let found = 0;
      const { unexamined } = await walkUnread(context, trigger, position, () => ++found > 0);
      const backlog = filter ? found : found + unexamined;
      const backlogIsPartial = filter !== null && unexamined > 0;
      return {
        id,
        name,
        sourceId,
        filter,
        startAt,
        backlog,
        backlogIsPartial,
        createdBy,
        createdAt: rfc3339(timeOfId(id)),
      };
    }),
  );
}
