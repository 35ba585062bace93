import { type ReactNode, useState } from "react";
import { choicesOf, useDestinations, useSources } from "../api/directory.ts";
import type { Job } from "../api/types.ts";
import type { Status } from "../deliveries/status.tsx";
import { FilterFields, readFilter } from "../destinations/filter-fields.tsx";
import { NewWebhookIdField } from "../events/event-actions.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Advanced, SelectField } from "../ui/fields.tsx";
import { DialogForm } from "../ui/form.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { clockTime } from "../ui/format.ts";
import { JobSteps, type Start, startOf } from "./job-dialog.tsx";
import { type Received, ReceivedFields, readReceived } from "./received-fields.tsx";

type BulkAction = "replay" | "cancel" | "backfill" | "release";
type Preset = Received & { destinationId?: string; sourceId?: string; status?: Status };

interface Kind {
  title: string;
  /** Labels, keyed by a comma-separated list of statuses. The first is the default. */
  statuses?: Record<string, string>;
  /** For an action that has no statuses, a description of what it selects. */
  takes?: string;
}

const KINDS: Record<BulkAction, Kind> = {
  replay: {
    title: "Bulk replay",
    statuses: {
      "dead,blocked,retrying": "Dead, blocked or retrying",
      dead: "Dead",
      retrying: "Retrying",
      blocked: "Blocked",
      cancelled: "Cancelled",
      skipped: "Skipped",
      delivered: "Delivered",
      "queued,retrying,delivered,dead,blocked": "Any but cancelled or skipped",
    },
  },
  cancel: {
    title: "Bulk cancel",
    statuses: {
      "queued,retrying": "Queued or retrying",
      queued: "Queued",
      retrying: "Retrying",
      dead: "Dead",
      blocked: "Blocked",
    },
  },
  backfill: { title: "Backfill", takes: "Events that were never sent" },
  release: { title: "Release duplicates", takes: "Duplicates, the sender's real retries too" },
};

export function openBulk(action: BulkAction, preset: Preset): void {
  openDialog({ title: KINDS[action].title, size: 540, body: <BulkForm action={action} preset={preset} /> });
}

function BulkForm({ action, preset }: { action: BulkAction; preset: Preset }): ReactNode {
  const destinations = useDestinations();
  const sources = useSources();
  const { statuses, takes } = KINDS[action];
  const [destinationId, setDestinationId] = useState(preset.destinationId ?? "");
  const [sourceId, setSourceId] = useState(preset.sourceId ?? "");
  const [counted, setCounted] = useState<{ dryRun: Job; scope: string; start: Start }>();

  const count = async (values: FormValues): Promise<void> => {
    const input = {
      action,
      destinationId: values.text("destinationId"),
      sourceId: values.text("sourceId"),
      status: values.list("status") as Status[] | undefined,
      ...readReceived(values, preset),
      filter: readFilter(values) ?? undefined,
      newWebhookId: values.checked("newWebhookId") || undefined,
    };
    const scope = [
      takes ?? statuses?.[values.exact("status")],
      action !== "release" &&
        `to ${input.destinationId ? destinations.nameOf(input.destinationId) : "any destination"}`,
      input.sourceId && `from ${sources.nameOf(input.sourceId)}`,
      input.since ? `received from ${clockTime(input.since)}` : action === "backfill" && "since its route was made",
      input.until && `received before ${clockTime(input.until)}`,
      input.filter && "passing your filter",
      input.newWebhookId && "under new webhook-ids",
    ];
    const start = startOf(input);
    setCounted({ dryRun: await start({ dryRun: true }), scope: `${scope.filter(Boolean).join(", ")}.`, start });
  };
  // The form stays mounted while the count is shown, so that Back returns to it unchanged.
  return (
    <>
      {counted && <JobSteps {...counted} onBack={() => setCounted(undefined)} />}
      <div hidden={counted !== undefined}>
        <DialogForm submit="Count them" dismiss="Not now" staysOpen onSubmit={count}>
          {statuses && (
            <SelectField
              name="status"
              label="Status"
              data={Object.entries(statuses).map(([value, label]) => ({ value, label }))}
              defaultValue={preset.status && preset.status in statuses ? preset.status : undefined}
            />
          )}
          <div className="field-row">
            {action !== "release" && (
              <SelectField
                name="destinationId"
                label="Destination"
                data={[
                  { value: "", label: action === "backfill" ? "Choose one" : "Any" },
                  ...choicesOf(destinations.all),
                ]}
                value={destinationId}
                onChange={({ target }) => setDestinationId(target.value)}
              />
            )}
            <SelectField
              name="sourceId"
              label="Source"
              data={[{ value: "", label: "Any" }, ...choicesOf(sources.all)]}
              value={sourceId}
              onChange={({ target }) => setSourceId(target.value)}
            />
          </div>
          <ReceivedFields
            listed={preset}
            unbounded={action === "backfill" ? "Since its route was made" : "At any time"}
          />
          <Advanced label="More choices">
            <FilterFields filter={null} />
            {action === "replay" && <NewWebhookIdField />}
          </Advanced>
        </DialogForm>
      </div>
    </>
  );
}
