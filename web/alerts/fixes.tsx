import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { useDestinations, useSources } from "../api/directory.ts";
import type { Input, Name } from "../api/operations.ts";
import { change } from "../api/queries.ts";
import type { Alert } from "../api/types.ts";
import { confirmCancel } from "../deliveries/delivery-actions.tsx";
import { editDestination } from "../destinations/destination-actions.tsx";
import { countThenRun, reverify, startOf } from "../jobs/job-dialog.tsx";
import { useCan, Writers } from "../sign-in/caller.tsx";
import { EditVerifierButton } from "../sources/verifier-actions.tsx";
import { Action } from "../ui/action.tsx";
import { confirm } from "../ui/form.tsx";
import { report } from "../ui/toast.ts";

export function Fixes({ alert }: { alert: Alert }): ReactNode {
  const source = useSources().get(alert.subject.id);
  const destination = useDestinations().get(alert.subject.id);
  const mayBeItsUrl = alert.kind === "destination_down" || alert.kind === "deliveries_blocked";
  const canWrite = useCan("write");
  const fixes = alert.fixes.filter(({ operation }) => canWrite || operation !== "triggers.delete");
  return (
    <>
      <Writers>
        {mayBeItsUrl && destination && (
          <Button onClick={() => editDestination(destination)}>Edit the destination</Button>
        )}
        {alert.kind === "verification_failing" && source && (
          <EditVerifierButton source={source}>Fix the verifier</EditVerifierButton>
        )}
      </Writers>
      {fixes.map((fix) => (
        <Action key={fix.label} run={() => apply(fix, alert)}>
          {fix.label}
        </Action>
      ))}
    </>
  );
}

/** Runs an alert's suggested fix. Bulk work shows its count first, and destructive fixes ask for confirmation. */
async function apply({ label, operation, input }: Alert["fixes"][number], { subject }: Alert): Promise<void> {
  if (operation === "sources.reverify") return reverify(subject.id, subject.name);
  if (operation === "deliveries.cancel") return confirmCancel(String(input.id));
  if (operation === "triggers.delete") {
    return confirm({
      title: `Delete the trigger ${subject.name}?`,
      consequence: "Its consumer loses its place, and retention may delete the events that it has not acknowledged.",
      submit: "Delete trigger",
      onSubmit: () => change("triggers.delete", { id: subject.id }),
    });
  }
  if (operation === "jobs.create") {
    const scope = `The ${input.status} deliveries to ${subject.name}.`;
    return countThenRun(label, scope, startOf(input as unknown as Input<"jobs.create">));
  }
  await change(operation as Name, input);
  report("Done. The alert ends by itself once its cause is gone.");
}
