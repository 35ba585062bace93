import { IconArrowBackUp } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useDestinations } from "../../api/directory.ts";
import type { EventDetail } from "../../api/types.ts";
import { duration } from "../../ui/format.ts";
import { Note, Step } from "./step.tsx";

/** What a sender got that waited for the handler's own answer. */
export function AnswerStep({ event: { handlerAnswer } }: { event: EventDetail }): ReactNode {
  const { nameOf } = useDestinations();
  if (!handlerAnswer) return null;
  const { outcome, reason, waitedMs, destinationId, statusCode } = handlerAnswer;
  const fallback = outcome === "sender_left" ? "The sender got no answer" : "The sender got the usual answer";
  const title = destinationId ? `The sender got the answer of ${nameOf(destinationId)}` : fallback;
  return (
    <Step icon={IconArrowBackUp} tone={outcome === "relayed" ? "good" : "plain"} title={title}>
      <Note>
        {reason ?? `Status ${statusCode}.`} The wait ended after {duration(waitedMs)}.
      </Note>
    </Step>
  );
}
