import { Checkbox, Radio, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { SinkDescription } from "../../../src/sinks/describe.ts";
import type { Destination } from "../../api/types.ts";
import { LinesField, SecretField, SelectField } from "../../ui/fields.tsx";
import { fieldError } from "../../ui/form-values.ts";
import { generatedForm } from "./generated.tsx";
import type { SinkForm } from "./sink-form.ts";

export function httpForm(kind: SinkDescription): SinkForm {
  const [auth, tls] = [generatedForm(kind, ["auth"]), generatedForm(kind, ["tls"])];
  return {
    ...auth,
    fields: (before) => (
      <>
        <ReceiverQuestion before={before} />
        {auth.fields(before)}
        <Checkbox
          name="captureResponseBody"
          label="Capture response body"
          description="Keeps the first 4 KiB of each response for 72 hours."
          defaultChecked={before?.captureResponseBody}
        />
        {tls.fields(before)}
      </>
    ),
    advancedFields,

    read: (values, before) => ({
      method: values.exact("method"),
      forwardHeaders: values.exact("forwardHeaders") === "true",
      ...auth.read(values, before),
      ...tls.read(values, before),
      captureResponseBody: values.checked("captureResponseBody"),
      headers: readHeaders(values.text("headers")) ?? (values.checked("removeHeaders") ? null : undefined),
      headersOnUnsigned: values.checked("headersOnUnsigned"),
      appendPath: values.checked("appendPath"),
      providerSecret: values.text("providerSecret") ?? (values.checked("removeProviderSecret") ? null : undefined),
    }),

    facts(destination) {
      const { method, forwardHeaders, captureResponseBody, headers, appendPath } = destination;
      const headerNames = Object.keys(headers ?? {}).join(", ");
      return {
        ...auth.facts(destination),
        ...tls.facts(destination),
        Type: `HTTP ${method}`,
        "Sender's headers": forwardHeaders ? "Passed on" : "Not passed on",
        Responses: captureResponseBody ? "Captured for 72 hours" : "Not captured",
        "Extra headers": headerNames ? <code>{headerNames}</code> : null,
        "Sub-path": appendPath && "Added to the URL",
      };
    },
  };
}

function ReceiverQuestion({ before }: { before?: Destination }): ReactNode {
  return (
    <Radio.Group name="forwardHeaders" label="Who receives it?" defaultValue={String(before?.forwardHeaders ?? true)}>
      <Stack gap={6} mt={6}>
        <Radio
          value="true"
          label="My own handler"
          description="It gets the sender's headers and the provider's signature."
        />
        <Radio
          value="false"
          label="A third party"
          description="It gets the body and Hookhold's own headers, and nothing else."
        />
      </Stack>
    </Radio.Group>
  );
}

function advancedFields(before?: Destination): ReactNode {
  const headerNames = Object.keys(before?.headers ?? {});
  return (
    <>
      <SelectField name="method" label="Method" data={["POST", "PUT", "PATCH"]} defaultValue={before?.method} />
      <LinesField
        name="headers"
        label="Extra headers"
        rows={2}
        placeholder="authorization: Bearer …"
        description={
          headerNames.length > 0
            ? `What you write replaces ${headerNames.join(", ")}. A URL on another origin needs them again.`
            : "One to a line. Their values are never shown again."
        }
      />
      {headerNames.length > 0 && <Checkbox name="removeHeaders" label="Remove the present headers" />}
      <Checkbox
        name="headersOnUnsigned"
        label="Send credentials with unsigned attempts too"
        description="The extra headers, authentication and client certificate then vouch for a sender that nobody checked."
        defaultChecked={before?.headersOnUnsigned}
      />
      <Checkbox
        name="appendPath"
        label="Add the request's sub-path and query to the URL"
        defaultChecked={before?.appendPath}
      />
      <SecretField
        name="providerSecret"
        label="Provider secret"
        placeholder={before?.hasProviderSecret ? "Unchanged" : "The source's secret"}
        description="Signs the provider's own header, for a handler that checks it with another secret."
      />
      {before?.hasProviderSecret && <Checkbox name="removeProviderSecret" label="Go back to the source's secret" />}
    </>
  );
}

function readHeaders(text: string | undefined): Record<string, string> | undefined {
  if (text === undefined) return undefined;
  const headers = new Map<string, string>();
  for (const line of text.split(/\s*\n\s*/)) {
    const [, name, value = ""] = /^([^:]+?)\s*:\s*(.*)$/.exec(line) ?? [];
    if (!name) throw fieldError("headers", "Write each line as name: value.");
    if (headers.has(name)) throw fieldError("headers", `The header ${name} is given twice.`);
    headers.set(name, value);
  }
  return Object.fromEntries(headers);
}
