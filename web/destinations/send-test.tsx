import { Button, Group, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { Output } from "../api/operations.ts";
import { call } from "../api/request.ts";
import type { Destination } from "../api/types.ts";
import { Action } from "../ui/action.tsx";
import { Code } from "../ui/code.tsx";
import { closeDialog, openDialog } from "../ui/dialog.tsx";
import { duration } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";

const TITLES = { delivered: "The test was delivered", failed: "The test failed", blocked: "The test was not sent" };

export function SendTestButton({ destination: { id, name } }: { destination: Destination }): ReactNode {
  const send = async (): Promise<void> =>
    openDialog({ title: `Test of ${name}`, body: <TestOutcome {...(await call("destinations.test", { id }))} /> });
  return <Action run={send}>Send a test</Action>;
}

function TestOutcome(test: Output<"destinations.test">): ReactNode {
  const { delivered, outcome, error, statusCode, durationMs, responseBody, warnings } = test;
  return (
    <Stack gap="sm">
      <Notice tone={delivered ? "good" : "bad"} title={TITLES[outcome]}>
        {error ?? `It was acknowledged${statusCode ? ` with ${statusCode}` : ""} after ${duration(durationMs)}.`}
      </Notice>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {responseBody && (
        <Code label="Response body" wrap>
          {responseBody}
        </Code>
      )}
      <p className="muted">
        The sample's type is <code>hookhold.test</code>. It is not stored or retried.
      </p>
      <Group justify="flex-end">
        <Button variant="filled" onClick={closeDialog}>
          Done
        </Button>
      </Group>
    </Stack>
  );
}
