import type { ReactNode } from "react";
import { useApi } from "../api/queries.ts";
import { useSeesAll } from "../sign-in/caller.tsx";
import { Notice } from "../ui/notice.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager, useUrlFilters } from "../ui/url-filters.tsx";
import { AlertList, HIDDEN_ALERTS, useOpenAlerts } from "./alert-list.tsx";
import { ChannelsCard } from "./channels-card.tsx";

export function AlertsScreen(): ReactNode {
  const seesAll = useSeesAll();
  const open = useOpenAlerts();
  const resolved = useApi("alerts.list", { status: "resolved", limit: 20, cursor: useUrlFilters().get("cursor") });
  return (
    <Page title="Alerts">
      {!seesAll && <Notice tone="plain">These are the alerts for your sources. {HIDDEN_ALERTS}</Notice>}
      <Card title="Open" flush>
        <Loaded query={open}>
          {(alerts) =>
            alerts.length > 0 ? (
              <AlertList alerts={alerts} />
            ) : (
              <Empty title="No alerts are open">
                Alerts open and end by themselves: for failing verification, a destination that is down, dead deliveries
                and more.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {seesAll && <ChannelsCard />}
      <Card title="Ended" flush>
        <Loaded query={resolved}>
          {({ data, nextCursor }) => (
            <>
              {data.length > 0 ? <AlertList alerts={data} /> : <Empty title="None yet" />}
              <Pager nextCursor={nextCursor} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
