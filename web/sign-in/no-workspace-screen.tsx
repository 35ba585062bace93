import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { BASE_PATH } from "../api/address.ts";
import { Brand } from "../shell/brand.tsx";
import { Empty } from "../ui/states.tsx";

export function NoWorkspaceScreen(): ReactNode {
  const leave = (
    <Button component="a" href={BASE_PATH}>
      Open your own workspace
    </Button>
  );
  return (
    <main className="sign-in">
      <title>No such workspace · Hookhold</title>
      <Brand />
      <Empty title="This address is for another workspace" actions={leave}>
        The workspace does not exist here, or your key or membership is for a different one.
      </Empty>
    </main>
  );
}
