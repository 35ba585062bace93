import {
  IconAlertTriangle,
  IconBan,
  IconCheck,
  IconClock,
  IconFilterOff,
  IconPlayerSkipForward,
  IconRefresh,
  IconX,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useDestinations } from "../../api/directory.ts";
import { useApi } from "../../api/queries.ts";
import type { EventDetail } from "../../api/types.ts";
import { DeliveryActions } from "../../deliveries/delivery-actions.tsx";
import { Outlook, STATUSES } from "../../deliveries/status.tsx";
import { capitalised } from "../../ui/format.ts";
import { Loaded } from "../../ui/states.tsx";
import { Attempts } from "./attempts.tsx";
import { Note, Step } from "./step.tsx";

type RouteOutcome = Pick<EventDetail["routes"][number], "destinationId" | "deliveryId" | "outcome" | "reason">;

const WORDING = {
  queued: { icon: IconClock, lead: "Queued for" },
  retrying: { icon: IconRefresh, lead: "Retrying to" },
  delivered: { icon: IconCheck, lead: "Delivered to" },
  dead: { icon: IconAlertTriangle, lead: "Dead: not delivered to" },
  blocked: { icon: IconBan, lead: "Blocked from" },
  cancelled: { icon: IconX, lead: "Cancelled for" },
  skipped: { icon: IconPlayerSkipForward, lead: "Skipped for" },
  filtered: { icon: IconFilterOff, lead: "Filtered out for" },
  disabled: { icon: IconFilterOff, lead: "Not routed to" },
};

export function RouteStep({ route }: { route: RouteOutcome }): ReactNode {
  const { outcome, destinationId, deliveryId } = route;
  const name = useDestinations().nameOf(destinationId);
  const { icon, lead } = WORDING[outcome];
  const tone = outcome === "filtered" || outcome === "disabled" ? "plain" : STATUSES[outcome].tone;
  return (
    <Step
      icon={icon}
      tone={tone}
      title={
        <>
          {lead} <Link to={`/destinations/${destinationId}`}>{name}</Link>
        </>
      }
    >
      {deliveryId ? <DeliveryStory id={deliveryId} /> : <Note>{route.reason && capitalised(route.reason)}</Note>}
    </Step>
  );
}

function DeliveryStory({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useApi("deliveries.get", { id })}>
      {(delivery) => (
        <>
          <Note>
            {delivery.signed ? "Signed" : "Unsigned"}, as <code>{delivery.webhookId}</code>
          </Note>
          <Attempts attempts={delivery.attempts} />
          {delivery.status !== "delivered" && (
            <div className="step-head">
              <Note>
                <Outlook delivery={delivery} />
              </Note>
              <DeliveryActions delivery={delivery} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
