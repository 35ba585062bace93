import type { UpkeepLoop } from "../coordination/on-one-node.ts";
import type { WorkspaceId } from "../model/ids.ts";
import { BackgroundLoop } from "../runtime/background-loop.ts";
import { getOrCreate, groupBy } from "../runtime/collections.ts";
import { SECOND_MS } from "../runtime/time.ts";
import type { AdmitDeps } from "./dependencies.ts";
import { reverify } from "./reverify.ts";

const POLL_EVERY_MS = 5 * SECOND_MS;
const EVENTS_AT_ONCE = 100;
const BYTES_AT_ONCE = 4 * 1024 * 1024;

/**
 * Runs the verifier again on events that failed only because a provider's key could not be fetched. Each workspace has
 * a loop of its own, so that one's hanging key server or large backlog delays no other.
 */
export function verifyAgainLoop(deps: AdmitDeps): UpkeepLoop {
  const workspaceLoops = new Map<WorkspaceId, BackgroundLoop>();
  const finder = new BackgroundLoop("Finding events to verify again", deps, async () => {
    const { store, clock } = deps;
    // Checks that were scheduled before the clock was set back would now wait too long, so make them due at once.
    const misscheduled = await store.schedules.misscheduledRechecks(clock.now(), EVENTS_AT_ONCE);
    if (misscheduled.length > 0) await store.schedules.recheckNow(misscheduled, clock.now());
    for (const id of await store.intake.workspacesToVerifyAgain(clock.now()))
      getOrCreate(workspaceLoops, id, () => workspaceLoop(deps, id)).wake();
    return misscheduled.length > 0 ? "again" : { afterMs: POLL_EVERY_MS };
  });
  return {
    wake: () => finder.wake(),
    async stop() {
      await finder.stop();
      await Promise.all([...workspaceLoops.values()].map((loop) => loop.stop()));
    },
  };
}

function workspaceLoop(shared: AdmitDeps, workspaceId: WorkspaceId): BackgroundLoop {
  const deps = { ...shared, store: shared.store.forWorkspace(workspaceId) };
  const { store, clock } = deps;
  return new BackgroundLoop("Verifying again", deps, async () => {
    const { due, unreadable } = await store.intake.toVerifyAgain(
      workspaceId,
      clock.now(),
      EVENTS_AT_ONCE,
      BYTES_AT_ONCE,
    );
    if (unreadable.length > 0) {
      // They would otherwise stay at the head of the queue, and keep every later event waiting.
      await store.intake.stopVerifyingAgain(unreadable);
      deps.log.error(
        { eventIds: unreadable },
        "These events will not be verified again, because their pack is damaged",
      );
    }
    for (const [sourceId, events] of groupBy(due, ({ event }) => event.sourceId)) {
      const inOrder = events.toSorted((a, b) => a.event.seq - b.event.seq);
      await reverify(deps, sourceId, inOrder);
    }
    return due.length + unreadable.length > 0 ? "again" : "idle";
  });
}
