import type { ReactNode } from "react";
import type { Output } from "../api/operations.ts";
import { countThenRun, startOf } from "../jobs/job-dialog.tsx";
import { Operators } from "../sign-in/caller.tsx";
import { Action } from "../ui/action.tsx";
import { count, plural } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";

/** Shows how many events a destination missed while disabled or archived, and offers to backfill them. */
export function MissedNotice({ destination }: { destination: Output<"destinations.get"> }): ReactNode {
  const { id, name, missed, enabled, archivedAt } = destination;
  if (!missed) return null;
  const events = plural(missed.count, "event");
  const title = {
    exact: `It missed ${events} while it was disabled or archived`,
    at_most: `It missed up to ${events} while it was disabled or archived`,
    unknown: `${count(missed.count)} events or more came while it was disabled or archived`,
  }[missed.accuracy];
  if (archivedAt || !enabled) {
    return (
      <Notice tone="plain" title={title}>
        You can send them once it is {archivedAt ? "restored" : "enabled"}.
      </Notice>
    );
  }
  const backfill = (): Promise<void> =>
    countThenRun(
      "Send what it missed",
      `The events that skipped ${name}, and that its routes take. Nothing that it already had is sent again.`,
      startOf({ action: "backfill", destinationId: id, since: missed.since, missedOnly: true }),
    );
  const actions = (
    <Operators>
      <Action run={backfill}>Send what it missed</Action>
    </Operators>
  );
  return (
    <Notice tone="warn" title={title} actions={actions}>
      They are not sent until you ask, and only for as long as retention keeps them.
    </Notice>
  );
}
