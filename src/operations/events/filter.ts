import { z } from "zod";
import type { EventFilter } from "../../model/event.ts";
import { OUTCOMES, type Outcome } from "../../model/event.ts";
import { VERIFICATION_STATES } from "../../requests/verdict.ts";
import { findEvent, findId } from "../find.ts";
import type { Context } from "../operation.ts";
import { idOf, idOrNameOf, plainText, receivedRange } from "../schemas.ts";

/** The filters that the list and the export share. */
export const eventFilterSchema = z.strictObject({
  sourceId: idOrNameOf("source").optional(),
  verificationState: z.enum(VERIFICATION_STATES).optional().describe("Only events in this state."),
  outcome: z
    .enum(OUTCOMES)
    .optional()
    .describe("Only events with this outcome. Without it, duplicates are left out, except from a search."),
  includeDuplicates: z.boolean().optional().describe("Without an outcome, take duplicates too."),
  eventType: plainText(200)
    .optional()
    .describe("Only events of this type. * stands for any characters, as in invoice.*"),
  duplicateOf: idOf("event").optional().describe("Only the duplicates of this event."),
  ...receivedRange,
  q: plainText(500).optional().describe("Text to find in ids, headers and decoded bodies, in any case."),
});

/** `byDefault` lists the outcomes to select when the input names none. */
export async function eventFilterOf(
  context: Context,
  input: z.output<typeof eventFilterSchema>,
  byDefault: readonly Outcome[],
): Promise<EventFilter> {
  const { sourceId, verificationState, outcome, includeDuplicates, eventType, duplicateOf, since, until } = input;
  const source = findId(context, "source", sourceId);
  const takesDuplicates = includeDuplicates || duplicateOf !== undefined;
  return {
    workspaceId: context.caller.workspace.id,
    sourceIds: source ? [source] : context.caller.sources?.slice(),
    verificationState,
    eventType,
    since,
    until,
    duplicateOf: duplicateOf === undefined ? undefined : (await findEvent(context, duplicateOf)).id,
    outcomes: outcome
      ? [outcome]
      : OUTCOMES.filter((one) => byDefault.includes(one) || (one === "duplicate" && takesDuplicates)),
  };
}
