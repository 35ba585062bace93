import { expect } from "vitest";
import { FakeClock } from "../../support/fake-clock.ts";
import { type Settings, startTestGateway } from "../../support/gateway.ts";
import { githubSource } from "../../support/github.ts";

/** A starved machine must not make an attempt time out, unless the test asks for that. */
export const PATIENT = { timeoutMs: 30_000 };
export const RETRY_SECONDS = 100;

/** A gateway whose clock stands still, so that a failed delivery is retried only when the test says so. */
export async function startSinkScene(settings: Settings = {}, environment: object = {}) {
  const clock = new FakeClock();
  const gateway = await startTestGateway(settings, { clock, random: () => 0.5, ...environment });
  const { api } = gateway;

  /** A new source with one destination. */
  async function addRoute({ url, ...more }: { url: string } & Record<string, unknown>) {
    const source = await githubSource(api);
    const retryScheduleSeconds = [RETRY_SECONDS, RETRY_SECONDS, RETRY_SECONDS];
    const destination = await source.addDestination(url, { ...PATIENT, retryScheduleSeconds, ...more });
    const path = `/destinations/${destination.id}`;
    return {
      source,
      destination,
      path,
      change: (changes: object) => api.patch(path, changes),
      /** Sends an event, and returns its delivery after the first attempt. */
      attempt: async (...args: Parameters<typeof source.send>) => attempted(await source.send(...args)),
    };
  }

  async function attempted(eventId: string, count = 1) {
    const { data } = await api.until(`/deliveries?eventId=${eventId}`, (page) => page.data[0]?.attemptCount >= count);
    return data[0];
  }

  return {
    gateway,
    api,
    addRoute,
    attempted,
    /** Lets the delivery's wait pass, and returns the delivery after its next attempt. */
    retry(delivery: { eventId: string; status: string; attemptCount: number }) {
      expect(delivery.status).toBe("retrying");
      clock.advance(RETRY_SECONDS * 1000);
      return attempted(delivery.eventId, delivery.attemptCount + 1);
    },
  };
}

export const DELIVERED = { status: "delivered", lastError: null };

/** Matches a delivery that waits for a retry, for this reason. */
export const retrying = (error: string | RegExp) => ({ status: "retrying", lastError: matching(error) });
export const blocked = (error: string | RegExp) => ({ status: "blocked", lastError: matching(error) });

function matching(error: string | RegExp) {
  return typeof error === "string" ? expect.stringContaining(error) : expect.stringMatching(error);
}
