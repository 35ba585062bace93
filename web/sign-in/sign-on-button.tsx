import { Button } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Notice } from "../ui/notice.tsx";
import { beginSignOn, type SignOn } from "./sign-on.ts";

export function SignOnButton({ signOn: { issuer, dashboardUrl } }: { signOn: SignOn }): ReactNode {
  const { mutate, isPending, error } = useMutation({ mutationFn: beginSignOn });
  // The issuer sends the browser back to one fixed address, and a tab's storage belongs to its origin.
  if (new URL(dashboardUrl).origin !== location.origin) {
    return (
      <Notice tone="info">
        Single sign-on works at <a href={`${dashboardUrl}/`}>{dashboardUrl}</a>. If that is not Hookhold's address, the
        operator has to set HOOKHOLD_DASHBOARD_URL.
      </Notice>
    );
  }
  return (
    <>
      <Button variant="filled" size="sm" loading={isPending} onClick={() => mutate()}>
        Continue with {new URL(issuer).hostname}
      </Button>
      {error && <Notice tone="bad">{error.message} An API key still works.</Notice>}
    </>
  );
}
