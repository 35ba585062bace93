import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../runtime/background-loop.ts";
import { note } from "../terminal/output.ts";
import type { Handler, HandlerOutcome, RelayedEvent, Signing } from "./handler.ts";

/**
 * How often the handler may hang up on one event. A restarting server may do so once or twice, but an event that
 * crashes it must not block the rest.
 */
const MAX_HANG_UPS = 3;

export async function tryOnce(
  handler: Handler,
  ...call: Parameters<Handler>
): Promise<HandlerOutcome & { durationMs: number }> {
  const startedAt = performance.now();
  return { ...(await handler(...call)), durationMs: Math.round(performance.now() - startedAt) };
}

/** Retries until the handler has received the event. Later events wait on the server meanwhile, which keeps order. */
export async function handleWithRetries(
  handler: Handler,
  event: RelayedEvent,
  signing: Signing,
  signal: AbortSignal,
): Promise<HandlerOutcome & { durationMs: number }> {
  let hangUps = 0;
  let lastReported: string | undefined;
  for (let tries = 1; ; tries++) {
    const outcome = await tryOnce(handler, event, signing, hangUps + 1, signal);
    const { result, text } = outcome;
    if (result === "hung_up" ? ++hangUps === MAX_HANG_UPS : result !== "unreachable") return outcome;
    if (text !== lastReported) note(`Your handler did not take ${event.id}: ${text}. Trying again; later events wait.`);
    // A different URL makes a different listener, which would start from now and miss this event.
    if (!lastReported && result === "unreachable")
      note(`If the URL is wrong, start again with --since ${event.receivedAt}`);
    lastReported = text;
    await sleep(backoffMs(tries), undefined, { signal });
  }
}
