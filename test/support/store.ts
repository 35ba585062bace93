import { onTestFinished } from "vitest";
import { readConfig } from "../../src/config/config.ts";
import { openStore } from "../../src/config/open-store.ts";
import type { Capture, Decision } from "../../src/model/admission.ts";
import {
  type DeliveryId,
  type DestinationId,
  type EventId,
  newId,
  type RouteId,
  type SourceId,
  type WorkspaceId,
} from "../../src/model/ids.ts";
import type { Ordering } from "../../src/model/settings.ts";
import type { FencedResult } from "../../src/store/queries/deliveries/record.ts";
import type { Settings } from "./gateway.ts";
import { freshSettings } from "./settings.ts";

export const NOW = Date.UTC(2030, 0, 15);

export async function openTestStore(settings: Settings) {
  const store = await openStore(readConfig(settings, {}));
  onTestFinished(() => store.close());
  return store;
}

/** A bare store with one source and one destination, and the arguments of its hot calls. */
export async function storeWithARoute(overrides: Settings = {}, ordering: Ordering = "best_effort") {
  const settings: Settings = { ...(await freshSettings()), ...overrides };
  const store = await openTestStore(settings);
  const workspaceId = newId<WorkspaceId>(NOW);
  const sourceId = newId<SourceId>(NOW);
  const destinationId = newId<DestinationId>(NOW);
  const routeId = newId<RouteId>(NOW);
  await store.settings.commit({
    baseVersion: 0,
    rows: [],
    sources: [{ id: sourceId, workspaceId }],
    destinations: [{ id: destinationId, workspaceId, ordering, orderingKey: null }],
  });

  const captureOf = (request: Partial<Capture["request"]> = {}): Capture => ({
    workspaceId,
    sourceId,
    receivedAt: NOW,
    request: {
      id: newId<EventId>(NOW),
      method: "POST",
      path: "",
      query: "",
      headers: "[]",
      clientAddress: "127.0.0.1",
      handshake: 0,
      context: "",
      credentials: null,
      body: Buffer.from("{}"),
      ...request,
    },
  });
  const decisionOf = (id: EventId, more: Partial<Decision> = {}): Decision => ({
    id,
    receivedAt: NOW,
    verificationState: "verified",
    outcome: "accepted",
    eventType: null,
    dedupStrategy: "unique",
    dedupKey: null,
    deliveries: [{ id: newId<DeliveryId>(NOW), destinationId, routeId, orderKey: "" }],
    ...more,
  });
  const admit = async (decisions: Decision[]) => {
    const result = await store.intake.admit({ sourceId, settingsVersion: 1, from: "pending", decisions, now: NOW });
    if (result === "stale") throw new Error("The settings were stale.");
    return result;
  };
  const capture = async (count: number) => {
    const captures = Array.from({ length: count }, () => captureOf());
    await Promise.all(captures.map(store.intake.capture));
    return captures.map(({ request }) => request.id);
  };
  return {
    settings,
    store,
    workspaceId,
    sourceId,
    destinationId,
    routeId,
    captureOf,
    decisionOf,
    capture,
    admit,
    /** Captures and admits events, and returns their deliveries. */
    queue: async (count: number) => (await admit((await capture(count)).map((id) => decisionOf(id)))).deliveries,
    due: (firstAttempts = 100, now = NOW) =>
      store.queue.due({ destinationId, now, except: [], firstAttempts, retries: 100, maxBytes: 1_000_000 }),
    successOf: (deliveryId: DeliveryId, more: Partial<FencedResult> = {}): FencedResult => ({
      destinationId,
      attempt: { deliveryId, number: 1, cycle: 0, startedAt: NOW, durationMs: 5, statusCode: 200, error: null },
      next: { status: "delivered" },
      ...more,
    }),
  };
}
