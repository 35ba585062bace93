import { Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { Navigate, useNavigate, useParams } from "react-router";
import { useCan, useSeesAll } from "../sign-in/caller.tsx";
import { Page } from "../ui/page.tsx";
import { AuditLog } from "./audit-log.tsx";
import { Keys } from "./keys.tsx";
import { Members } from "./members.tsx";
import { Triggers } from "./triggers.tsx";
import { Usage } from "./usage.tsx";
import { Workspaces } from "./workspaces.tsx";

const TABS = [
  { name: "keys", label: "API keys", Content: Keys },
  { name: "members", label: "Members", Content: Members, needsAll: true },
  { name: "triggers", label: "Triggers", Content: Triggers },
  { name: "usage", label: "Usage", Content: Usage },
  { name: "workspaces", label: "Workspaces", Content: Workspaces, needsAdmin: true },
  { name: "audit", label: "Audit log", Content: AuditLog },
];

export function SettingsScreen(): ReactNode {
  const { tab } = useParams();
  const navigate = useNavigate();
  const isAdmin = useCan("admin");
  const seesAll = useSeesAll();
  const tabs = TABS.filter(({ needsAdmin, needsAll }) => (isAdmin || !needsAdmin) && (seesAll || !needsAll));
  const chosen = tabs.find(({ name }) => name === tab);
  if (!chosen) return <Navigate to="/settings/keys" replace />;
  return (
    <Page title="Settings">
      <Tabs value={chosen.name} onChange={(name) => navigate(`/settings/${name}`)}>
        <Tabs.List mb="md">
          {tabs.map(({ name, label }) => (
            <Tabs.Tab key={name} value={name}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={chosen.name}>
          <chosen.Content />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
