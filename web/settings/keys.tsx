import { Button, Checkbox, Group } from "@mantine/core";
import type { ReactNode } from "react";
import type { Item } from "../api/operations.ts";
import { change, useAll } from "../api/queries.ts";
import { useCaller, Writers } from "../sign-in/caller.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { confirm, DialogForm } from "../ui/form.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { showOnce } from "../ui/shown-once.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";

type Key = Item<"keys.list">;

const SCOPES: Record<Key["scopes"][number], string> = {
  read: "See events, deliveries and settings, but no secrets or ingest URLs.",
  consume: "Pull events through triggers, and with hookhold listen.",
  operate: "Read, and replay, cancel, pause and re-verify.",
  plan: "Make a dry run of hookhold apply, as for a pull request. It sees no events.",
  write: "Change anything in this workspace. Includes the others.",
};

export function Keys(): ReactNode {
  const { keyId } = useCaller();
  const revoke = ({ id, name }: Key): void =>
    confirm({
      title: `Revoke ${name}?`,
      consequence: `It stops working at once, and its sign-ins and listeners end${id === keyId ? ", this one among them" : ""}. This cannot be undone.`,
      submit: "Revoke",
      onSubmit: () => change("keys.revoke", { id }),
    });
  const columns: Column<Key>[] = [
    { title: "Name", share: 35, cell: ({ name }) => <span className="strong">{name}</span> },
    { title: "Key", needs: "wide", cell: ({ prefix }) => <code className="muted">{prefix}…</code> },
    {
      title: "Scopes",
      cell: ({ scopes }) => (
        <Group gap={4} wrap="nowrap">
          {scopes.map((scope) => (
            <Pill key={scope}>{scope}</Pill>
          ))}
        </Group>
      ),
    },
    { title: "Last used", needs: "medium", cell: ({ lastUsedAt }) => <Ago at={lastUsedAt} /> },
    {
      title: "Actions",
      untitled: true,
      end: true,
      cell: (key) => (
        <Writers>
          <Button size="compact-xs" fz="xs" onClick={() => revoke(key)}>
            Revoke
          </Button>
        </Writers>
      ),
    },
  ];
  return (
    <Card
      title="API keys"
      flush
      actions={
        <Writers>
          <Button variant="filled" onClick={create}>
            Create key
          </Button>
        </Writers>
      }
    >
      <Loaded query={useAll("keys.list", {})}>
        {(keys) => (
          <Table
            rows={keys}
            columns={columns}
            empty={
              <Empty title="No keys yet">
                Give each person, script and agent its own, so that you can revoke one without the rest.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}

function create(): void {
  const submit = async (values: FormValues): Promise<void> => {
    const scopes = values.all("scopes") as Key["scopes"];
    if (scopes.length === 0) throw new Error("Choose at least one scope.");
    showOnce("API key", (await change("keys.create", { name: values.exact("name"), scopes })).key);
  };
  openDialog({
    title: "Create an API key",
    body: (
      <DialogForm submit="Create key" onSubmit={submit}>
        <TextField name="name" label="Name" placeholder="Who or what will use it" required data-autofocus />
        {Object.entries(SCOPES).map(([scope, description]) => (
          <Checkbox
            key={scope}
            name="scopes"
            value={scope}
            label={scope}
            description={description}
            defaultChecked={scope === "read"}
          />
        ))}
      </DialogForm>
    ),
  });
}
