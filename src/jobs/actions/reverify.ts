import { type Decided, decideAll } from "../../admit/admit-events.ts";
import { candidateOf, commitAgain } from "../../admit/reverify.ts";
import type { SourceId } from "../../model/ids.ts";
import { jobAction } from "../action.ts";

/** Runs a source's present verifier over its failed events. `POST /sources/{id}/reverify` starts it. */
export const reverify = jobAction<Decided, Record<never, never>>({
  input: {},
  selectors: [],

  walk({ workspaceId, selection: { sourceId, since, until } }) {
    const sourceIds = [sourceId as SourceId];
    return { events: { workspaceId, since, until, sourceIds, outcomes: ["blocked"], verificationState: "failed" } };
  },

  needsRequest: () => true,
  pick(run, { event, request }) {
    const candidate = request && event.verificationState === "failed" && candidateOf({ event, request });
    return candidate ? decideAll(run, event.sourceId, [candidate]) : undefined;
  },

  async apply(run, items, step) {
    const breakdown = await commitAgain(run, {
      sourceId: run.selection.sourceId as SourceId,
      settingsVersion: Math.min(...items.map(({ settingsVersion }) => settingsVersion)),
      startedAt: Math.min(...items.map(({ startedAt }) => startedAt)),
      decisions: items.flatMap(({ decisions }) => decisions),
      candidates: items.flatMap(({ candidates }) => candidates),
    });
    await run.store.jobs.advance(step, breakdown);
  },

  count({ store, clock }, items, step) {
    return store.intake.previewAdmit(
      step,
      items.flatMap(({ decisions }) => decisions),
      clock.now(),
    );
  },
});
