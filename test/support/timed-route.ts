import type { Api } from "./api.ts";
import { githubSource } from "./github.ts";
import { startReceiver } from "./receiver.ts";

export const DEBOUNCE = { key: "body.id", seconds: 10 };
export const SKIP_STALE = { key: "body.id", version: "body.v" };

/** A source, a receiver and a route with these settings. The receiver answers with the status in a body's `answer`. */
export async function timedRoute(api: Api, settings: object, destinationSettings: object = {}) {
  const source = await githubSource(api);
  const receiver = await startReceiver(({ text }) => JSON.parse(text).answer ?? 200);
  const destination = await source.addDestination(receiver.url, destinationSettings);
  const [{ id }] = await api.all(`/routes?sourceId=${source.id}`);
  await api.patch(`/routes/${id}`, settings);
  const deliveryOf = async (eventId: string) =>
    (await api.get(`/deliveries?eventId=${eventId}&destinationId=${destination.id}`)).data[0];
  return {
    id,
    source,
    receiver,
    destination,
    deliveryOf,
    change: (changes: object) => api.patch(`/destinations/${destination.id}`, changes),
    /** Resolves once the event has been admitted. */
    async send(...args: Parameters<typeof source.send>) {
      const eventId = await source.send(...args);
      await api.admitted(eventId);
      return eventId;
    },
    /** Each event's `skipReason`, or else its delivery's status. */
    fates: (...eventIds: string[]) =>
      Promise.all(eventIds.map(deliveryOf)).then((rows) => rows.map((row) => row.skipReason ?? row.status)),
    arrived: () => receiver.requests.map(({ headers }) => headers["x-relay-event-id"]),
  };
}
