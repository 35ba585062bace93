import { Button, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { useSearchParams } from "react-router";
import { request } from "../api/request.ts";
import { Brand } from "../shell/brand.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Facts } from "../ui/page.tsx";
import { useCaller } from "./caller.tsx";
import { useSignOn } from "./sign-on.ts";
import { SignOnButton } from "./sign-on-button.tsx";

/** Where `hookhold login` sends the browser. */
export function TerminalScreen(): ReactNode {
  return (
    <main className="sign-in">
      <title>Sign in a terminal · Hookhold</title>
      <Brand />
      <Stack className="card" p="lg">
        <div className="page-head">
          <h1>Sign in a terminal</h1>
        </div>
        <Question />
      </Stack>
    </main>
  );
}

function Question(): ReactNode {
  const { name, role, keyId, workspace } = useCaller();
  const signOn = useSignOn();
  const { port = "", state = "", challenge, device = "" } = Object.fromEntries(useSearchParams()[0]);
  // Only the port comes from the link, so the code can go nowhere but to this machine.
  if (!/^\d{1,5}$/.test(port) || !challenge) {
    return <Notice tone="bad">This link is incomplete. Run hookhold login again, and open the whole link.</Notice>;
  }
  if (!role || keyId) {
    return (
      <>
        <p>This browser is signed in with a key. A personal key needs single sign-on.</p>
        {signOn && <SignOnButton signOn={signOn} />}
      </>
    );
  }
  const answer = (code = ""): void =>
    location.assign(`http://127.0.0.1:${port}/?${new URLSearchParams({ state, code })}`);
  const approve = async (): Promise<void> =>
    answer(((await request("POST /sign-in/codes", { challenge })) as { code: string }).code);
  return (
    <Form submit="Confirm" onSubmit={approve} beside={<Button onClick={() => answer()}>Cancel</Button>}>
      <p>
        Confirm only if you have just run <code className="strong">hookhold login</code> on this machine. It gets a
        personal key for 7 days.
      </p>
      <Facts of={{ Member: name, Role: role, Workspace: workspace.name, Machine: device.slice(0, 64) }} />
    </Form>
  );
}
