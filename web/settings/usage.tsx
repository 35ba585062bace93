import { Button, Progress, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { Output } from "../api/operations.ts";
import { useApi } from "../api/queries.ts";
import { useCaller, useCan } from "../sign-in/caller.tsx";
import { bytes, count, plural } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";
import { Card, Facts, Figure } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { openWorkspaceForm } from "./workspaces.tsx";

export function Usage(): ReactNode {
  return <Loaded query={useApi("usage.get", {})}>{(usage) => <Month usage={usage} />}</Loaded>;
}

function Month({ usage }: { usage: Output<"usage.get"> }): ReactNode {
  const { workspace, sources } = useCaller();
  const { monthlyEventCap: cap, activeDestinationsPerSource: slots, retentionDays } = usage.limits;
  const { undeliveredRetentionDays: undeliveredDays, maxFailedBytes, maxUntrustedBytes } = usage.limits;
  const month = new Date(usage.periodStart).toLocaleString(undefined, { month: "long", timeZone: "UTC" });
  const mostUsed = Math.max(0, ...usage.sources.map(({ activeDestinations }) => activeDestinations));
  const capUse = cap !== null && sources === null && (
    <Stack gap={4} maw={360}>
      {count(usage.acceptedEvents)} of {count(cap)} used
      <Progress
        aria-label="Cap used"
        size="sm"
        value={cap === 0 ? 100 : (100 * usage.acceptedEvents) / cap}
        color={usage.capReached ? "red" : undefined}
      />
    </Stack>
  );
  return (
    <Stack>
      {usage.capReached && (
        <Notice tone="bad">The monthly cap is reached, so senders get 429 until it is raised or the month ends.</Notice>
      )}
      {sources && (
        <Notice tone="info">These counts cover your sources, and the destinations that only they use.</Notice>
      )}
      <div className="card figures">
        <Figure label={`Accepted in ${month} (UTC)`} value={count(usage.acceptedEvents)} />
        <Figure label="Duplicates" value={count(usage.duplicateEvents)} />
        <Figure label="Failed on arrival" value={count(usage.failedEvents)}>
          Includes those re-verified later
        </Figure>
        <Figure label="Delivery attempts" value={count(usage.attempts)} />
      </div>
      <Card
        title={`Limits of ${workspace.name}`}
        actions={useCan("admin") && <Button onClick={() => openWorkspaceForm(workspace)}>Edit</Button>}
      >
        <Facts
          of={{
            "Events a month": capUse || (cap === null ? "No cap" : `${count(cap)}, for all sources together`),
            "Destinations for each source":
              slots === null ? "No limit" : `${count(slots)}, and the fullest source has ${count(mostUsed)}`,
            "Events are kept for": plural(retentionDays, "day"),
            "Undelivered events are kept":
              undeliveredDays === null ? "Until delivered or cancelled" : `For ${plural(undeliveredDays, "day")}`,
            "Failed events for each source":
              maxFailedBytes === null ? "1 GiB, or a twentieth of a smaller disk" : bytes(maxFailedBytes),
            "Untrusted events for each source":
              maxUntrustedBytes === null
                ? "Not set. On PostgreSQL with several workspaces, a source with a verifier keeps 4 GiB"
                : bytes(maxUntrustedBytes),
          }}
        />
      </Card>
    </Stack>
  );
}
