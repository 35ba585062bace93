import { setTimeout as sleep } from "node:timers/promises";
import { type Client, HookholdError } from "../../client/index.ts";
import { backoffMs } from "../../runtime/background-loop.ts";
import { note } from "../terminal/output.ts";
import type { RelayedEvent, Signing } from "./handler.ts";

export interface ListenOptions {
  sourceId: string;
  name: string;
  developer: string;
  eventTypes: string[] | undefined;
  excludeEventTypes?: string[];
  /** JSON text. */
  filter?: string;
  waitSeconds: number;
}

const EVENTS_AT_ONCE = 20;
const LAST_ACKNOWLEDGEMENT_TIMEOUT_MS = 2000;

/** Passes each event to `handle`, in order, and retries through outages. Ends on the signal or a permanent error. */
export async function follow(
  client: Client,
  listener: ListenOptions,
  start: string,
  handle: (event: RelayedEvent, signing: Signing) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  let cursor = start;
  let acknowledged = start;
  let failures = 0;
  try {
    for (;;) {
      // After a failure, skip the long poll, so that the user learns at once that the connection is back.
      const waitSeconds = failures > 0 ? 0 : listener.waitSeconds;
      const page = await client.listeners
        .wait({ ...listener, cursor, waitSeconds, limit: EVENTS_AT_ONCE }, { signal })
        .catch((error) => (error instanceof HookholdError ? error : Promise.reject(error)));
      if (!(page instanceof HookholdError)) {
        if (failures > 0) note("Connected again.");
        failures = 0;
        acknowledged = cursor;
        for (const event of page.events) {
          signal.throwIfAborted();
          await handle(event, page.signing);
          cursor = event.cursor;
        }
        cursor = page.nextCursor;
      } else if (page.resumeCursor) {
        note(`${page.message.replace(/ To go on .*/, "")} Going on with the events that remain.`);
        cursor = page.resumeCursor;
      } else if (page.isTransient) {
        if (++failures === 1) note(`${page.message} Trying again; the server keeps the events meanwhile.`);
        await sleep(backoffMs(failures), undefined, { signal });
      } else throw page;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    // Acknowledge the last handled events. If this call fails, they are delivered again next time.
    const options = { signal: AbortSignal.timeout(LAST_ACKNOWLEDGEMENT_TIMEOUT_MS) };
    if (cursor !== acknowledged)
      await client.listeners.wait({ ...listener, cursor, waitSeconds: 0, limit: 1 }, options).catch(() => {});
  }
}
