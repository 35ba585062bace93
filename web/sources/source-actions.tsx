import { Button, Menu } from "@mantine/core";
import type { ReactNode } from "react";
import { change } from "../api/queries.ts";
import type { Source } from "../api/types.ts";
import { Writers } from "../sign-in/caller.tsx";
import { Action, MoreMenu } from "../ui/action.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { GraceField } from "../ui/fields.tsx";
import { confirm, DialogForm } from "../ui/form.tsx";
import { SendTestForm } from "./send-test.tsx";
import { SourceSettingsForm } from "./source-settings.tsx";

export function SourceActions({ source }: { source: Source }): ReactNode {
  const { id, name } = source;
  if (source.archivedAt) {
    return (
      <Writers>
        <Action variant="filled" run={() => change("sources.restore", { id })} done="Restored.">
          Restore
        </Action>
      </Writers>
    );
  }
  return (
    <>
      <Writers>
        <Button onClick={() => openDialog({ title: "Send a test event", body: <SendTestForm source={source} /> })}>
          Send a test
        </Button>
        <Button
          onClick={() =>
            openDialog({ title: `Settings of ${name}`, size: 540, body: <SourceSettingsForm source={source} /> })
          }
        >
          Settings
        </Button>
      </Writers>
      {source.paused ? (
        <Action run={() => change("sources.update", { id, paused: false })}>Resume</Action>
      ) : (
        <Button onClick={() => pause(source)}>Pause</Button>
      )}
      <Writers>
        <MoreMenu>
          <Menu.Item onClick={() => rotate(source)}>Rotate the ingest URL</Menu.Item>
          <Menu.Item c="var(--bad)" onClick={() => archive(source)}>
            Archive
          </Menu.Item>
        </MoreMenu>
      </Writers>
    </>
  );
}

function pause({ id, name }: Source): void {
  confirm({
    title: `Pause ${name}?`,
    consequence:
      "Senders get 429, and nothing is stored. Some providers, GitHub among them, never retry, so those events are lost. To hold events safely, pause the destination instead.",
    submit: "Pause",
    onSubmit: () => change("sources.update", { id, paused: true }),
  });
}

function rotate({ id }: Source): void {
  openDialog({
    title: "Rotate the ingest URL?",
    body: (
      <DialogForm
        submit="Rotate"
        danger
        done="The source has a new URL. Give it to the provider."
        onSubmit={(values) => change("sources.rotateToken", { id, graceSeconds: values.number("graceSeconds") })}
      >
        <p>Give the provider the new URL before the old one ends. After that, its requests get 404.</p>
        <GraceField noun="URL" />
      </DialogForm>
    ),
  });
}

function archive({ id, name }: Source): void {
  confirm({
    title: `Archive ${name}?`,
    consequence:
      "Its ingest URL will answer 404. Events already captured are kept and delivered. You can restore it later.",
    submit: "Archive",
    onSubmit: () => change("sources.archive", { id }),
  });
}
