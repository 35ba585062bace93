import { Button, Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { choicesOf, useDestinations } from "../api/directory.ts";
import { useApi } from "../api/queries.ts";
import { openBulk } from "../jobs/bulk-form.tsx";
import { RecentJobs } from "../jobs/recent-jobs.tsx";
import { Operators } from "../sign-in/caller.tsx";
import { backlogCount } from "../ui/count-links.ts";
import { count, withClockTimes } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { FilterSelect, Pager, useUrlFilters } from "../ui/url-filters.tsx";
import { DeliveryTable } from "./delivery-table.tsx";
import { STATUSES, type Status } from "./status.tsx";

type Tab = Status | "waiting";

const TABS = { waiting: { label: "Waiting", tone: "info" }, ...STATUSES } as const;

export function DeliveriesScreen(): ReactNode {
  const filters = useUrlFilters();
  const destinationId = filters.get("destinationId");
  const range = { since: filters.get("since"), until: filters.get("until") };
  const hasRange = Boolean(range.since ?? range.until);
  const status = (Object.keys(TABS) as Tab[]).find((known) => known === filters.get("status"));
  const deliveries = useApi("deliveries.list", { destinationId, status, ...range, cursor: filters.get("cursor") });
  const backlog = useApi("stats.get", { destinationId }).data?.backlog;
  // The backlog counts deliveries of any age, so hide its numbers when the list is limited to a time range.
  const sizes: Partial<Record<string, number>> =
    backlog && !hasRange ? { ...backlog, waiting: backlogCount("waiting", backlog).value } : {};
  const selection = { destinationId, ...range, status: status === "waiting" ? undefined : status };
  const empty =
    status || hasRange ? (
      <Empty title={["No", status, "deliveries", hasRange && "in this range"].filter(Boolean).join(" ")} />
    ) : (
      <Empty title="No deliveries yet">
        A delivery is made for each accepted event and each destination that takes it.
      </Empty>
    );
  const actions = (
    <>
      <FilterSelect
        name="destinationId"
        label="Destination"
        any="Any destination"
        choices={choicesOf(useDestinations().all)}
      />
      <Operators>
        <Button onClick={() => openBulk("replay", selection)}>Bulk replay</Button>
        <Button onClick={() => openBulk("cancel", selection)}>Bulk cancel</Button>
      </Operators>
    </>
  );
  return (
    <Page title="Deliveries" actions={actions}>
      <RecentJobs />
      {hasRange && (
        <Notice
          tone="info"
          actions={<Button onClick={() => filters.set({ since: undefined, until: undefined })}>Show any time</Button>}
        >
          {withClockTimes(
            `Only for events received${range.since ? ` from ${range.since}` : ""}${range.until ? ` until ${range.until}` : ""}.`,
          )}
        </Notice>
      )}
      <Tabs
        className="card"
        value={status ?? "all"}
        onChange={(tab) => filters.set({ status: tab === "all" ? undefined : (tab as string) })}
      >
        <Tabs.List aria-label="Status">
          <Tabs.Tab value="all">All</Tabs.Tab>
          {Object.entries(TABS).map(([value, { label, tone }]) => (
            <Tabs.Tab
              key={value}
              value={value}
              rightSection={sizes[value] ? <Pill tone={tone}>{count(sizes[value])}</Pill> : null}
            >
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={status ?? "all"}>
          <Loaded query={deliveries}>
            {({ data, nextCursor }) => (
              <>
                <DeliveryTable deliveries={data} empty={empty} />
                <Pager nextCursor={nextCursor} />
              </>
            )}
          </Loaded>
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
