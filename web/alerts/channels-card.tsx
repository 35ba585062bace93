import { Button, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { change, useAll } from "../api/queries.ts";
import { Writers } from "../sign-in/caller.tsx";
import { Action } from "../ui/action.tsx";
import { confirm } from "../ui/form.tsx";
import { plural } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Pill } from "../ui/pill.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { addChannel, type Channel, editChannel, TYPES } from "./channel-forms.tsx";

export function ChannelsCard(): ReactNode {
  return (
    <Card
      title="Channels"
      flush
      actions={
        <Writers>
          <Button onClick={addChannel}>Add channel</Button>
        </Writers>
      }
    >
      <Loaded query={useAll("channels.list", {})}>
        {(channels) =>
          channels.length === 0 ? (
            <Empty title="No channels yet">
              Add Slack, PagerDuty or a signed webhook, to be notified when an alert opens.
            </Empty>
          ) : (
            <ul className="rows">
              {channels.map((channel) => (
                <ChannelRow key={channel.id} channel={channel} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function ChannelRow({ channel }: { channel: Channel }): ReactNode {
  const { id, name, type, host, kinds, waiting, lastError } = channel;
  const remove = (): void =>
    confirm({
      title: `Delete ${name}?`,
      consequence: `Alerts will no longer be sent there.${type === "pagerduty" ? " Its open incidents will not resolve by themselves." : ""}`,
      submit: "Delete",
      onSubmit: () => change("channels.delete", { id }),
    });
  return (
    <li>
      <div className="row-text">
        <Group gap={8}>
          <span className="strong">{name}</span>
          {lastError && <Pill tone="bad">{plural(waiting, "notification")} waiting</Pill>}
        </Group>
        <p className="muted small">{[TYPES[type], host, lastError].filter(Boolean).join(" · ")}</p>
        {kinds && <p className="muted small">Only {kinds.join(", ")}</p>}
      </div>
      <Writers>
        <Group gap="xs">
          <Action run={() => change("channels.test", { id })} done="The test notification was delivered.">
            Send a test
          </Action>
          <Button onClick={() => editChannel(channel)}>Edit</Button>
          <Button onClick={remove}>Delete</Button>
        </Group>
      </Writers>
    </li>
  );
}
