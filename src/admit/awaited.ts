// Admit's part in relaying the handler's answer: it picks the delivery that answers, or releases the sender at once.
import type { Admitted, Decision } from "../model/admission.ts";
import type { UnansweredCause } from "../model/handler-answer.ts";
import type { SourceId } from "../model/ids.ts";
import type { Source } from "../model/settings.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { AdmitDeps } from "./dependencies.ts";
import type { Findings } from "./examine.ts";

/** Undefined if the event's sender does not wait. Capture applies the same rule, in `waitMsOf`. */
export function awaitedOf(
  catalog: Catalog,
  { respondWith }: Source,
  { isInteractive, outcome }: Findings,
  { deliveries }: Decision,
): Decision["awaited"] {
  if (respondWith === false || (respondWith === "auto" && !isInteractive)) return undefined;
  // In a cluster, releasing these senders, who never wait, would send every node a signal for each forgery.
  if (outcome === "failed" || outcome === "handshake") return undefined;
  const [delivery, another] = deliveries.filter(({ destinationId }) =>
    respondWith === "auto"
      ? catalog.require("destination", destinationId).type === "http"
      : destinationId === respondWith.destinationId,
  );
  if (!delivery) return { cause: "no_delivery" };
  if (another) return { cause: "several_destinations" };
  return catalog.require("destination", delivery.destinationId).paused
    ? { cause: "paused" }
    : { deliveryId: delivery.id };
}

/** Once a batch is committed: releases each sender that no attempt will answer in time, and hurries the others' lanes. */
export function announceAwaited(deps: AdmitDeps, sourceId: SourceId, decisions: Decision[], admitted: Admitted): void {
  const { catalog, store, signals, handlerAnswers } = deps;
  for (const { id, awaited } of decisions) {
    if (!awaited) continue;
    const release = (cause: UnansweredCause): void =>
      handlerAnswers.settle(catalog.require("source", sourceId).workspaceId, id, cause);
    // A duplicate has no deliveries, and one that was skipped at once is not listed.
    const ofEvent = admitted.deliveries.filter(({ eventId }) => eventId === id);
    if ("cause" in awaited) {
      release(ofEvent.length > 0 ? awaited.cause : "no_delivery");
      continue;
    }
    const delivery = ofEvent.find((one) => one.id === awaited.deliveryId);
    if (!delivery) release("no_delivery");
    else if (delivery.notBefore !== null) release("delayed");
    else {
      signals.emit("awaited", delivery.destinationId);
      if (delivery.orderKey === null) continue;
      // If this read fails, the sender waits until its deadline.
      store.senderWaits.isBehindFailedHead(delivery).then(
        (isBehind) => isBehind && release("behind_head"),
        () => {},
      );
    }
  }
}
