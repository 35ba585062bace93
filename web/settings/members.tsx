import { Button, Group, Stack } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Item } from "../api/operations.ts";
import { change, useAll } from "../api/queries.ts";
import { Writers } from "../sign-in/caller.tsx";
import { useSignOn } from "../sign-in/sign-on.ts";
import { openDialog } from "../ui/dialog.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { confirm, DialogForm } from "../ui/form.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { Notice } from "../ui/notice.tsx";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";
import { readSources, SourcesCell, SourcesField } from "./sources-limit.tsx";

type Member = Item<"members.list">;

const ROLES: Record<Member["role"], string> = {
  viewer: "Sees events, deliveries and settings, but no secrets or ingest URLs.",
  developer: "Sees the same, and pulls events through triggers and hookhold listen.",
  operator: "Sees and pulls events, and can replay, cancel, pause and re-verify.",
  admin: "Changes anything in this workspace, its keys and members included.",
};

const KINDS = [
  { value: "email", label: "One person" },
  { value: "group", label: "Everyone in a group" },
];

const nameOf = ({ email, group }: Member): string => email ?? group ?? "";

const COLUMNS: Column<Member>[] = [
  {
    title: "Member",
    share: 45,
    cell: (member) => (
      <div style={{ whiteSpace: "normal", overflowWrap: "anywhere" }}>
        {member.group && <span className="muted">Group </span>}
        <span className="strong">{nameOf(member)}</span>
      </div>
    ),
  },
  { title: "Role", cell: ({ role }) => <Pill>{role}</Pill> },
  { title: "Sources", share: 25, needs: "medium", cell: ({ sources }) => <SourcesCell ids={sources} /> },
  { title: "Last sign-in", needs: "medium", cell: ({ lastSignInAt }) => <Ago at={lastSignInAt} /> },
  {
    title: "Actions",
    untitled: true,
    end: true,
    cell: (member) => (
      <Writers>
        <Group gap={6} wrap="nowrap" justify="flex-end">
          <Button size="compact-xs" fz="xs" onClick={() => edit(member)}>
            Edit
          </Button>
          <Button size="compact-xs" fz="xs" onClick={() => remove(member)}>
            Remove
          </Button>
        </Group>
      </Writers>
    ),
  },
];

export function Members(): ReactNode {
  const add = (
    <Writers>
      <Button variant="filled" onClick={() => openDialog({ title: "Add a member", body: <AddForm /> })}>
        Add member
      </Button>
    </Writers>
  );
  const empty = (
    <Empty title="No members yet">Nobody gets in through single sign-on until you add their address or group.</Empty>
  );
  return (
    <Stack>
      {useSignOn() === null && (
        <Notice tone="info" title="Single sign-on is off">
          Members can sign in once Hookhold is started with HOOKHOLD_OIDC_ISSUER, HOOKHOLD_OIDC_CLIENT_ID and
          HOOKHOLD_OIDC_CLIENT_SECRET.
        </Notice>
      )}
      <Card title="Members" flush actions={add}>
        <Loaded query={useAll("members.list", {})}>
          {(members) => <Table rows={members} columns={COLUMNS} empty={empty} />}
        </Loaded>
      </Card>
    </Stack>
  );
}

function AccessFields({ before }: { before?: Member }): ReactNode {
  const [role, setRole] = useState(before?.role ?? "viewer");
  return (
    <>
      <SelectField
        name="role"
        label="Role"
        description={ROLES[role]}
        data={Object.keys(ROLES)}
        value={role}
        onChange={({ target }) => setRole(target.value as Member["role"])}
      />
      {role !== "admin" && <SourcesField before={before?.sources} />}
    </>
  );
}

function readAccess(values: FormValues): Pick<Member, "role" | "sources"> {
  return { role: values.exact("role") as Member["role"], sources: readSources(values) };
}

function AddForm(): ReactNode {
  const [kind, setKind] = useState("email");
  const submit = (values: FormValues): Promise<unknown> =>
    change("members.create", { email: values.text("email"), group: values.text("group"), ...readAccess(values) });
  return (
    <DialogForm submit="Add member" onSubmit={submit}>
      <SelectField name="kind" label="Who" data={KINDS} value={kind} onChange={({ target }) => setKind(target.value)} />
      {kind === "email" ? (
        <TextField
          key={kind}
          name="email"
          label="Email address"
          description="The issuer must have verified it."
          required
          data-autofocus
        />
      ) : (
        <TextField
          key={kind}
          name="group"
          label="Group"
          description="Exactly as the issuer sends it. Entra ID sends a group's object id."
          required
        />
      )}
      <AccessFields />
    </DialogForm>
  );
}

function edit(member: Member): void {
  openDialog({
    title: `Edit ${nameOf(member)}`,
    body: (
      <EditForm operation="members.update" before={member} read={readAccess}>
        <AccessFields before={member} />
      </EditForm>
    ),
  });
}

function remove(member: Member): void {
  confirm({
    title: `Remove ${nameOf(member)}?`,
    consequence: `${member.group ? "For everyone who came in through this group," : "Their"} sign-ins, listeners and personal keys end at once. Other keys that they made keep working. If another member also lets them in, they can sign in again.`,
    submit: "Remove",
    onSubmit: () => change("members.delete", { id: member.id }),
  });
}
