import { Menu, Text, UnstyledButton, useMantineColorScheme } from "@mantine/core";
import { IconCheck, IconSelector } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { workspace } from "../api/address.ts";
import { useAll } from "../api/queries.ts";
import { signOut } from "../sign-in/actions.ts";
import { useCaller, useCan } from "../sign-in/caller.tsx";
import { reportError } from "../ui/toast.ts";

const THEMES = [
  ["auto", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

const tick = (isChosen: boolean): ReactNode => isChosen && <IconCheck size={14} aria-label="Chosen" />;

export function AccountMenu(): ReactNode {
  const caller = useCaller();
  const isReadOnly = caller.scopes.every((scope) => scope === "read");
  const who = caller.role
    ? `${caller.name} (${caller.role})`
    : `${isReadOnly ? "Read-only key" : "Key"}: ${caller.name}`;
  const all = useAll("workspaces.list", {}, { enabled: useCan("admin"), pollMs: 0 }).data ?? [];
  const workspaces = caller.memberOf ?? all.toReversed();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="top-start" width="target" shadow="md" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <UnstyledButton className="nav-item" mt="auto" title="Workspace, theme and sign-out">
          <div style={{ flex: 1, minWidth: 0 }}>
            <Text truncate fw={600}>
              {caller.workspace.name}
            </Text>
            <Text truncate size="xs" c="dimmed">
              {who}
            </Text>
          </div>
          <IconSelector size={16} aria-hidden />
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown mah="70dvh" style={{ overflowY: "auto" }}>
        {caller.role && <Menu.Label style={{ overflowWrap: "anywhere" }}>{who}</Menu.Label>}
        {workspaces.length > 1 && (
          <>
            <Menu.Label>Workspace</Menu.Label>
            {workspaces.map(({ id, name }) => (
              <Menu.Item
                key={id}
                onClick={() => id !== caller.workspace.id && workspace.enter(id)}
                rightSection={tick(id === caller.workspace.id)}
              >
                {name}
              </Menu.Item>
            ))}
            <Menu.Divider />
          </>
        )}
        <Menu.Label>Theme</Menu.Label>
        {THEMES.map(([scheme, label]) => (
          <Menu.Item key={scheme} onClick={() => setColorScheme(scheme)} rightSection={tick(scheme === colorScheme)}>
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item onClick={() => signOut().catch(reportError)}>Sign out</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
