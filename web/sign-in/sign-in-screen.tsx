import { Divider, PasswordInput, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { signOutReason, useStored } from "../api/stored.ts";
import { Brand } from "../shell/brand.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { signIn } from "./actions.ts";
import { useSignOn } from "./sign-on.ts";
import { SignOnButton } from "./sign-on-button.tsx";

export function SignInScreen({ linkError }: { linkError: string | undefined }): ReactNode {
  const ended = useStored(signOutReason);
  const reason = linkError ?? ended;
  const signOn = useSignOn();
  return (
    <main className="sign-in">
      <title>Sign in · Hookhold</title>
      <Brand />
      {reason && <Notice tone="warn">{reason}</Notice>}
      <Stack className="card" p="lg">
        <div className="page-head">
          <h1>Sign in</h1>
        </div>
        {signOn && (
          <>
            <SignOnButton signOn={signOn} />
            <Divider label="or with a key" />
          </>
        )}
        <p>
          Run <code className="strong">hookhold open</code> where Hookhold runs to get a one-time link, or paste an API
          key.
        </p>
        <Form submit="Sign in" onSubmit={(values) => signIn({ key: values.exact("key") })}>
          <PasswordInput
            name="key"
            label="API key"
            placeholder="hh_…"
            required
            withAsterisk={false}
            autoComplete="current-password"
          />
        </Form>
      </Stack>
    </main>
  );
}
