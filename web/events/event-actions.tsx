import { Button, Checkbox, Group } from "@mantine/core";
import { IconRepeat, IconTerminal2, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { choicesOf, useDestinations, useSources } from "../api/directory.ts";
import { change } from "../api/queries.ts";
import { call } from "../api/request.ts";
import type { EventDetail } from "../api/types.ts";
import { Operators, Writers } from "../sign-in/caller.tsx";
import { Action } from "../ui/action.tsx";
import { copyText } from "../ui/copy.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { SelectField } from "../ui/fields.tsx";
import { confirm, DialogForm } from "../ui/form.tsx";
import { plural } from "../ui/format.ts";
import { report } from "../ui/toast.ts";
import { curlCommand, MAX_INLINE_BYTES } from "./curl.ts";

export function EventActions({ event }: { event: EventDetail }): ReactNode {
  const source = useSources().get(event.sourceId);
  const copyAsCurl = async (): Promise<void> => {
    const body = event.sizeBytes <= MAX_INLINE_BYTES ? await call("events.body", { id: event.id }) : undefined;
    const { command, needsFile, maskedIn } = curlCommand(event, source?.ingestUrl ?? null, body);
    await copyText(command);
    const notes = [
      "Copied.",
      needsFile && "The command reads the body from a file, so download that too.",
      maskedIn.length > 0 && `It lacks the credential in ${maskedIn.join(" and ")}, so put that in yourself.`,
    ];
    report(notes.filter(Boolean).join(" "));
  };
  const erase = async (): Promise<void> => {
    const { erasedCount } = await call("events.erase", { id: event.id, dryRun: true });
    const isAlone = erasedCount <= 1;
    confirm({
      title: isAlone ? "Erase this event?" : `Erase all ${erasedCount.toLocaleString()} copies of this event?`,
      consequence: `${
        isAlone
          ? "Its body, headers and captured responses are removed, and its open deliveries are cancelled."
          : "An event and its duplicates are erased together. Their bodies, headers and captured responses are removed, and the original's open deliveries are cancelled."
      } This cannot be undone.`,
      submit: isAlone ? "Erase" : `Erase ${erasedCount.toLocaleString()} events`,
      async onSubmit(): Promise<void> {
        const erased = await change("events.erase", { id: event.id });
        report(`Erased ${plural(erased.erasedCount, "event")}.`);
      },
    });
  };
  return (
    <Group gap="xs">
      <Operators>
        {event.outcome === "accepted" && (
          <Button
            leftSection={<IconRepeat size={14} />}
            onClick={() => openDialog({ title: "Replay this event", body: <ReplayForm event={event} /> })}
          >
            Replay
          </Button>
        )}
      </Operators>
      <Action leftSection={<IconTerminal2 size={14} />} run={copyAsCurl}>
        Copy as curl
      </Action>
      <Writers>
        <Action leftSection={<IconTrash size={14} />} run={erase}>
          Erase
        </Action>
      </Writers>
    </Group>
  );
}

function ReplayForm({ event }: { event: EventDetail }): ReactNode {
  const routed = useDestinations().active.filter(({ routes }) =>
    routes.some(({ sourceId }) => sourceId === event.sourceId),
  );
  return (
    <DialogForm
      submit="Replay"
      done="The replay is queued."
      onSubmit={(values) =>
        change("events.replay", {
          id: event.id,
          destinationId: values.text("destinationId"),
          newWebhookId: values.checked("newWebhookId"),
        })
      }
    >
      <SelectField
        name="destinationId"
        label="To"
        data={[{ value: "", label: "Every destination that takes it" }, ...choicesOf(routed)]}
      />
      <NewWebhookIdField />
    </DialogForm>
  );
}

export function NewWebhookIdField(): ReactNode {
  return (
    <Checkbox
      name="newWebhookId"
      label="Use a new webhook-id"
      description="For a receiver that skips ids it has seen, and must process the event again."
    />
  );
}
