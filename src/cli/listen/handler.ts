import type { Client } from "../../client/index.ts";
import type { Reshaping } from "../../shaping/shaped-request.ts";

type Relayed = Awaited<ReturnType<Client["listeners"]["event"]>>;
export type RelayedEvent = Relayed["event"] & {
  /** Set once a route has shaped the event. */
  reshaping?: Reshaping;
};
export type Signing = Relayed["signing"];

export interface HandlerOutcome {
  /**
   * `unreachable`: the handler never got the event. `hung_up`: it got the event, and closed without a response.
   * `skipped`: the route would not send the event.
   */
  result: "handled" | "skipped" | "failed" | "unreachable" | "hung_up";
  /** A summary for the user, such as "200" or "exit 1". */
  text: string;
  statusCode?: number;
  exitCode?: number;
}

/** Passes one event to the developer's code. It rejects only if listening must stop. */
export type Handler = (
  event: RelayedEvent,
  signing: Signing,
  attempt: number,
  signal: AbortSignal,
) => Promise<HandlerOutcome>;
