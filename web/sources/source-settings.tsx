import { Checkbox } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Input } from "../api/operations.ts";
import type { Source } from "../api/types.ts";
import { EditForm } from "../ui/edit-form.tsx";
import { Advanced, DurationField, LinesField, NumberField, readDuration, TextField } from "../ui/fields.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { replyText } from "./handshake-card.tsx";
import { RespondWithFields, readRespondWith } from "./respond-with.tsx";

export function SourceSettingsForm({ source }: { source: Source }): ReactNode {
  const { response, handshake } = source;
  const [hasHandshake, setHasHandshake] = useState(handshake !== null);
  const reply = replyText(source);
  const [hasResponse, setHasResponse] = useState(response !== null);
  const read = (values: FormValues): Omit<Input<"sources.update">, "id"> => ({
    name: values.exact("name"),
    alertIfSilentSeconds: readDuration(values, "alertIfSilentSeconds") ?? null,
    publicUrl: values.text("publicUrl") ?? null,
    respondWith: readRespondWith(values),
    response: hasResponse
      ? {
          status: values.number("response.status"),
          contentType: values.text("response.contentType"),
          body: values.exact("response.body"),
        }
      : null,
    handshake: hasHandshake
      ? {
          challenge: values.text("handshake.challenge") ?? "",
          reply: values.text("handshake.reply"),
        }
      : null,
  });
  return (
    <EditForm operation="sources.update" before={source} read={read}>
      <TextField name="name" label="Name" required data-autofocus defaultValue={source.name} />
      <DurationField
        name="alertIfSilentSeconds"
        label="Alert when silent for"
        placeholder="Never"
        description="Opens an alert if no request arrives for this long. At least 1 minute."
        seconds={source.alertIfSilentSeconds}
      />
      <Advanced>
        <TextField
          name="publicUrl"
          label="Public URL"
          placeholder="The ingest URL"
          description="Needed only if a proxy rewrites the URL. Enter the whole URL that the provider was given, without its query."
          defaultValue={source.publicUrl ?? ""}
        />
        <RespondWithFields source={source} />
        <Checkbox
          label="Give senders a fixed response"
          checked={hasResponse}
          onChange={({ target }) => setHasResponse(target.checked)}
        />
        {hasResponse && (
          <>
            <div className="field-row">
              <NumberField
                name="response.status"
                label="Status"
                min={200}
                max={299}
                defaultValue={response?.status ?? 200}
              />
              <TextField
                name="response.contentType"
                label="Content type"
                defaultValue={response?.contentType ?? "text/plain"}
              />
            </div>
            <LinesField name="response.body" label="Body" defaultValue={response?.body} />
          </>
        )}
        <Checkbox
          label="Echo a sender's challenge"
          description="For a sender that checks the URL and has no named provider."
          checked={hasHandshake}
          onChange={({ target }) => setHasHandshake(target.checked)}
        />
        {hasHandshake && (
          <>
            <TextField
              name="handshake.challenge"
              label="Challenge field"
              required
              placeholder="body.challenge"
              description="A small request with this field is a handshake and is not delivered, unless its signature is verified."
              defaultValue={handshake?.challenge}
            />
            <LinesField
              name="handshake.reply"
              label="Reply"
              placeholder={'{"challenge":"{{challenge}}"}'}
              description="JSON or text, with {{challenge}} where the value goes. Leave it empty for the bare value."
              defaultValue={reply}
            />
          </>
        )}
      </Advanced>
    </EditForm>
  );
}
