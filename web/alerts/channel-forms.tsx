import { Checkbox, SimpleGrid } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { ALERT_KINDS, type AlertKind } from "../../src/model/alert.ts";
import type { Input, Item } from "../api/operations.ts";
import { change } from "../api/queries.ts";
import { showSigningSecret } from "../destinations/signing-secret.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { SecretField, SelectField, TextField } from "../ui/fields.tsx";
import { DialogForm } from "../ui/form.tsx";
import { type FormValues, fieldError } from "../ui/form-values.ts";

export type Channel = Item<"channels.list">;

export const TYPES: Record<Channel["type"], string> = {
  slack: "Slack",
  pagerduty: "PagerDuty",
  webhook: "Signed webhook",
};

const URL_HINTS: Record<Channel["type"], string> = {
  slack: "The URL of an incoming webhook. Only its host is shown again.",
  pagerduty: "Leave it empty, unless your account is in the EU: https://events.eu.pagerduty.com/v2/enqueue",
  webhook: "Only its host is shown again.",
};

export function addChannel(): void {
  openDialog({ title: "Add channel", body: <AddForm /> });
}

function AddForm(): ReactNode {
  const [type, setType] = useState<Channel["type"]>("slack");
  const submit = async (values: FormValues): Promise<void> => {
    const { signingSecret } = await change("channels.create", { type, ...read(values) });
    if (signingSecret) showSigningSecret({ signingSecret, signedHint: null });
  };
  return (
    <DialogForm submit="Add channel" onSubmit={submit}>
      <SelectField
        name="type"
        label="Type"
        value={type}
        onChange={(event) => setType(event.currentTarget.value as Channel["type"])}
        data={Object.entries(TYPES).map(([value, label]) => ({ value, label }))}
      />
      {type === "pagerduty" && (
        <SecretField
          name="routingKey"
          label="Routing key"
          required
          description="The integration key of an Events API v2 integration. It is not shown again."
        />
      )}
      <TextField name="url" label="URL" inputMode="url" required={type !== "pagerduty"} description={URL_HINTS[type]} />
      <TextField name="name" label="Name" placeholder="The URL's host" />
      <KindsField kinds={null} />
    </DialogForm>
  );
}

export function editChannel(channel: Channel): void {
  const { name, type, host, kinds } = channel;
  openDialog({
    title: `Edit ${name}`,
    body: (
      <EditForm operation="channels.update" before={channel} read={read}>
        <TextField name="name" label="Name" required defaultValue={name} />
        <TextField name="url" label="Replace the URL" inputMode="url" placeholder={`Unchanged, at ${host}`} />
        {type === "webhook" && (
          <SecretField name="signingSecret" label="Replace the signing secret" placeholder="Unchanged" />
        )}
        {type === "pagerduty" && (
          <SecretField name="routingKey" label="Replace the routing key" placeholder="Unchanged" />
        )}
        <KindsField kinds={kinds} />
      </EditForm>
    ),
  });
}

function KindsField({ kinds }: Pick<Channel, "kinds">): ReactNode {
  const [takesAll, setTakesAll] = useState(kinds === null);
  return (
    <>
      <SelectField
        name="kinds"
        label="Alerts to send"
        value={takesAll ? "all" : "some"}
        onChange={(event) => setTakesAll(event.currentTarget.value === "all")}
        data={[
          { value: "all", label: "Every kind" },
          { value: "some", label: "Only some kinds" },
        ]}
        description={takesAll ? undefined : "A more serious alert that replaces one of these is sent too."}
      />
      {!takesAll && (
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" role="group" aria-label="Kinds of alert">
          {ALERT_KINDS.map((kind) => (
            <Checkbox key={kind} name="kind" value={kind} label={kind} defaultChecked={kinds?.includes(kind)} />
          ))}
        </SimpleGrid>
      )}
    </>
  );
}

function read(values: FormValues): Omit<Input<"channels.update">, "id"> {
  const kinds = values.exact("kinds") === "all" ? null : (values.all("kind") as AlertKind[]);
  if (kinds?.length === 0) throw fieldError("kinds", "Choose at least one kind.");
  return {
    name: values.text("name"),
    url: values.text("url"),
    signingSecret: values.text("signingSecret"),
    routingKey: values.text("routingKey"),
    kinds,
  };
}
