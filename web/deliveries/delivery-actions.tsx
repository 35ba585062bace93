import { Button, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { change } from "../api/queries.ts";
import type { Delivery } from "../api/types.ts";
import { Operators } from "../sign-in/caller.tsx";
import { Action } from "../ui/action.tsx";
import { confirm } from "../ui/form.tsx";

export function confirmCancel(id: string): void {
  confirm({
    title: "Cancel this delivery?",
    consequence:
      "The destination will not get the event unless you replay it. An attempt already in flight may still arrive.",
    submit: "Cancel the delivery",
    dismiss: "Keep it",
    done: "Cancelled.",
    onSubmit: () => change("deliveries.cancel", { id }),
  });
}

export function DeliveryActions({
  delivery: { id, status, eventErased, waitingOn },
}: {
  delivery: Delivery;
}): ReactNode {
  if (status === "delivered") return null;
  const isHeldByRoute = waitingOn?.reason === "delay" || waitingOn?.reason === "debounce";
  return (
    <Operators>
      <Group gap={6} wrap="nowrap" justify="flex-end">
        {(status !== "queued" || isHeldByRoute) && !eventErased && (
          <Action
            size="compact-xs"
            fz="xs"
            run={() => change("deliveries.replay", { id })}
            done="The replay is queued."
          >
            {isHeldByRoute ? "Send now" : "Replay now"}
          </Action>
        )}
        {status !== "cancelled" && status !== "skipped" && (
          <Button size="compact-xs" fz="xs" onClick={() => confirmCancel(id)}>
            Cancel
          </Button>
        )}
      </Group>
    </Operators>
  );
}
