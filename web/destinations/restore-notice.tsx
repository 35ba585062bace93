import type { ReactNode } from "react";
import { change } from "../api/queries.ts";
import type { Destination } from "../api/types.ts";
import { Operators, useSeesAll } from "../sign-in/caller.tsx";
import { Action } from "../ui/action.tsx";
import { plural } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";

export function RestoreNotice({ destinations = [] }: { destinations?: Destination[] }): ReactNode {
  const paused = destinations.filter(({ pausedByRestore, archivedAt }) => pausedByRestore && !archivedAt);
  const seesAll = useSeesAll();
  if (paused.length === 0) return null;
  const resume = (
    <Operators>
      <Action run={() => change("destinations.resumeRestored", {})} done="Resumed.">
        Resume {plural(paused.length, "destination")}
      </Action>
    </Operators>
  );
  return (
    <Notice
      tone="warn"
      title={`Restoring a backup paused ${plural(paused.length, "destination")}`}
      actions={seesAll && resume}
    >
      What was waiting in the backup may have been delivered since. Resuming sends it again, with the same webhook-id,
      so first cancel what you do not want sent. Destinations that are archived, or were paused before, stay paused.
    </Notice>
  );
}
