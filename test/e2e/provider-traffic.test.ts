import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { dialDirect } from "../../src/egress/dial.ts";
import type { Verifier } from "../../src/model/verifier.ts";
import { takesBasic } from "../../src/providers/index.ts";
import { PROVIDERS } from "../../src/providers/registry.ts";
import type { InboundRequest } from "../../src/requests/request.ts";
import { exampleVerifier, signed, urlOf } from "../providers/support.ts";
import { loadTraffic, requestFrom, type Sign } from "../providers/traffic/traffic.ts";
import { makeTestCa } from "../support/certificates.ts";
import { sharedSetUp } from "../support/cleanup.ts";
import { listen } from "../support/egress.ts";
import { startTestGateway } from "../support/gateway.ts";
import { providerSource } from "../support/provider-source.ts";
import { startReceiver } from "../support/receiver.ts";
import { tempDir } from "../support/temp-dir.ts";

const TRAFFIC = await loadTraffic();

/** One gateway for every provider. Each connection that it makes goes to the receiver or to the mock of `pages`. */
const shared = sharedSetUp(async () => {
  const pages: Record<string, string> = Object.assign({}, ...Object.values(TRAFFIC).map((each) => each.pages));
  const ca = makeTestCa();
  const certificate = ca.issue(...new Set(Object.keys(pages).map((url) => new URL(url).hostname)));
  const mock = await listen(
    createServer(certificate, (request, response) => {
      // Plaid gives its key only to a POST that names it.
      const method = request.headers.host?.endsWith(".plaid.com") ? "POST" : "GET";
      const page = request.method === method ? pages[`https://${request.headers.host}${request.url}`] : undefined;
      response.writeHead(page === undefined ? 404 : 200).end(page);
    }),
  );
  const receiver = await startReceiver();
  const egressCaFile = join(tempDir(), "ca.pem");
  writeFileSync(egressCaFile, ca.cert);
  const { api } = await startTestGateway(
    { egressCaFile },
    {
      resolve: async () => ["127.0.0.1"],
      dial: (_address, port, signal) => dialDirect("127.0.0.1", port === receiver.port ? port : mock.port, signal),
    },
  );
  return { api, receiver };
});

function signWithSecret(verifier: Verifier): Sign {
  const stranger = { ...verifier, secrets: exampleVerifier(verifier.provider, "stranger").secrets };
  return (request, { url, now, forged }) =>
    signed(forged ? stranger : verifier, request, { now, base: url.replace(/\?.*/, "") });
}

/** A source with one destination. `send` signs a request unless told not to, and waits for the decision on it. */
async function openSource(verifier: Verifier, sign: Sign, filter?: object) {
  const { api, receiver } = shared();
  // The rows describe Hookhold's own answers. handler-answer.test.ts covers the answers that it relays.
  const source = await providerSource(api, verifier, { respondWith: false });
  const destination = await source.addDestination(`${receiver.url}/${source.id}`, { filter });
  let count = 0;
  async function newestDecided() {
    const { data } = await api.get(`/events?sourceId=${source.id}&includeDuplicates=true`);
    const events = (data as any[]).sort((a, b) => a.seq - b.seq);
    return events.length === count && events.every(({ outcome }) => outcome !== "pending") && events.at(-1);
  }
  return {
    id: source.id,
    async send(unsigned: InboundRequest, { signs = true, forged = false, ageSeconds = 0 } = {}) {
      const options = { url: urlOf(unsigned, source.ingestUrl), now: Date.now() - ageSeconds * 1000, forged };
      const request = signs ? await sign(unsigned, options) : unsigned;
      const reply = await source.sendUnsigned(request);
      count++;
      return { request, reply, event: await vi.waitUntil(newestDecided, { timeout: 30_000, interval: 20 }) };
    },
    /** The bodies that the destination got, once it has got `expected` of them. */
    async delivered(expected: number) {
      const bodies = () => receiver.requests.filter(({ url }) => url.endsWith(source.id)).map(({ body }) => body);
      await expect.poll(() => bodies().length).toBe(expected);
      expect((await api.get(`/deliveries?destinationId=${destination.id}`)).data).toHaveLength(expected);
      return bodies();
    },
  };
}

describe.each(PROVIDERS)("$slug", (provider) => {
  const traffic = TRAFFIC[provider.slug];

  test("has traffic for its events and handshakes", () => {
    expect(Object.keys(traffic?.events ?? {}), "add it to test/providers/traffic/rows/").not.toEqual([]);
    if (provider.handshake) expect(Object.keys(traffic?.handshakes ?? {})).not.toEqual([]);
  });
  if (!traffic) return;
  const usualVerifier = traffic.verifier ?? exampleVerifier(provider.slug);

  test.each(Object.entries(traffic.events))("%s: forgery, event, retry and next event", async (_format, row) => {
    const { type, retry = "duplicate", state = "verified", match, verifier = usualVerifier } = row;
    const message = (id: string, attempt: number) => requestFrom(row.message?.(id, attempt) ?? provider.sample(id));
    const filter = type === null && !match ? undefined : { eventTypes: type === null ? undefined : [type], match };
    const source = await openSource(verifier, row.sign ?? traffic.sign ?? signWithSecret(verifier), filter);
    const id = randomUUID();

    // The forgeries come first and carry the event's id, so they must not make the event a duplicate.
    for (const forgery of [{ forged: true }, { signs: false }]) {
      const { reply, event } = await source.send(message(id, 0), forgery);
      if (forgery.signs === false && takesBasic(verifier)) {
        expect([reply.status, event.verificationState, event.outcome]).toEqual([401, "unattempted", "handshake"]);
        continue;
      }
      expect(event, JSON.stringify(forgery)).toMatchObject({ verificationState: "failed", outcome: "blocked" });
      if (traffic.forgeryStatus) expect(reply.status).toBe(traffic.forgeryStatus);
    }

    const first = await source.send(message(id, 0), { ageSeconds: 2 });
    expect(first.event).toMatchObject({ verificationState: state, outcome: "accepted", eventType: type });
    expect(first.reply).toMatchObject({ status: 200, ...row.answer });
    const [body] = await source.delivered(1);
    if (state === "verified") expect(body).toEqual(first.request.body);

    const retried = await source.send(message(id, 1), { ageSeconds: row.keepsSignedTimeFor });
    expect(retried.event, "the retry").toMatchObject({ verificationState: state, outcome: retry });
    expect(retried.reply).toMatchObject({ status: 200, ...row.answer });

    const next = await source.send(message(randomUUID(), 0));
    expect(next.event, "the next event").toMatchObject({ verificationState: state, outcome: "accepted" });
    await source.delivered(retry === "duplicate" ? 2 : 3);
  });

  test.each(Object.entries(traffic.handshakes ?? {}))("answers %s", async (_name, row) => {
    const verifier = row.suppliesSecret ? { ...usualVerifier, secrets: [] } : (row.verifier ?? usualVerifier);
    const source = await openSource(verifier, traffic.sign ?? signWithSecret(usualVerifier));
    if (row.suppliesSecret) await shared().api.post(`/sources/${source.id}/set-up`);

    if (row.signed) {
      const { reply, event } = await source.send(requestFrom(row.message), { forged: true });
      expect([reply.status, reply.text, event.outcome]).toEqual([401, "", "blocked"]);
    }
    const { reply, event } = await source.send(requestFrom(row.message), { signs: row.signed ?? false });
    expect(reply).toMatchObject({ status: 200, ...row.answer });
    expect(event.outcome).toBe("handshake");
    await source.delivered(0);
  });
});

test("no traffic is left from a provider that is gone", () => {
  expect(Object.keys(TRAFFIC).filter((slug) => !PROVIDERS.some((each) => each.slug === slug))).toEqual([]);
});
