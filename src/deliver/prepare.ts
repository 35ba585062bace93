// The signing gate. Every message is built and signed here, so no sink can sign an event that was not authenticated.
import { type Delivery, webhookIdOf } from "../model/delivery.ts";
import type { Destination, Source } from "../model/settings.ts";
import { hopsOf } from "../requests/hops.ts";
import type { RequestView } from "../requests/request.ts";
import { signingKeysOf, signWebhook } from "../requests/signature.ts";
import { signingGate, type VerificationState } from "../requests/verdict.ts";
import type { Reshaping } from "../shaping/shaped-request.ts";
import type { Forwarding } from "../sinks/kind.ts";
import type { Message } from "../sinks/sink.ts";
import { forwardable, withQuery } from "./forwarded-path.ts";
import { forward, headersWithoutSenders } from "./forwarding.ts";

/** A destination, or the handler behind `hookhold listen`. */
export interface Recipient extends Pick<Destination, "signingSecret" | "retiredSigningSecrets"> {
  forwarding: Forwarding | undefined;
}

/** Plain data, because a large body is prepared on a decoding thread. */
export interface Preparation {
  delivery: Pick<Delivery, "id" | "reference" | "eventId" | "sourceId" | "attemptCount" | "cycle">;
  verificationState: VerificationState;
  verifier: Source["verifier"];
  recipient: Recipient;
  now: number;
  /** The URLs that the sender may have signed, where that matters to the provider's signature. */
  signedUrls?: string[];
  /** Set if the request is what a route's shaping made of the sender's. */
  reshaping?: Reshaping;
}

export type Envelope = Pick<Message, "webhookId" | "path" | "headers" | "mayAuthenticate">;

interface SigningKey {
  key: Buffer;
  expiresAt: number;
}

const signingKeys = new WeakMap<Recipient, SigningKey[]>();

/** Builds the headers of one attempt, with a fresh timestamp. Undefined if the signing gate withholds the event. */
export function prepare(request: RequestView, preparation: Preparation): Envelope | undefined {
  const { delivery, verificationState, recipient, now, signedUrls, reshaping } = preparation;
  const gate = signingGate(verificationState);
  if (gate === "withheld") return undefined;
  const signed = gate === "signed";
  const verifier = verificationState === "verified" ? preparation.verifier : null;
  const { forwarding } = recipient;
  const forwarded = forwarding && forward(request, forwarding, { signed, verifier, now, signedUrls, reshaping });
  const headers = forwarded?.headers ?? headersWithoutSenders(request, reshaping);

  const webhookId = webhookIdOf(delivery);
  const timestamp = String(Math.floor(now / 1000));
  headers.push("webhook-id", webhookId, "webhook-timestamp", timestamp);
  if (signed) {
    const signature = signWebhook(validKeysOf(recipient, now), webhookId, timestamp, request.body);
    headers.push("webhook-signature", signature);
    if (forwarded?.usesSvixHeaders)
      headers.push("svix-id", webhookId, "svix-timestamp", timestamp, "svix-signature", signature);
  }
  addRelayHeaders(headers, request, delivery);
  return { webhookId, path: forwarded?.path ?? "", headers, mayAuthenticate: forwarded?.mayAuthenticate };
}

function addRelayHeaders(headers: string[], request: RequestView, delivery: Preparation["delivery"]): void {
  headers.push("x-relay-event-id", delivery.eventId, "x-relay-source-id", delivery.sourceId);
  headers.push("x-relay-attempt", String(delivery.attemptCount + 1), "x-relay-hops", String(hopsOf(request) + 1));
  if (delivery.cycle > 0) headers.push("x-relay-replay", String(delivery.cycle));
  if (request.method === "POST" && request.path === "" && request.query === "") return;
  // The path and query may have held nothing but a credential, which is not passed on.
  const { path, query } = forwardable(request);
  if (request.method === "POST" && path === "" && query === "") return;
  headers.push("x-relay-method", request.method, "x-relay-path", withQuery(path || "/", query));
}

/** The keys of the current secret, and of each rotated secret that is still in its grace period. */
function validKeysOf(recipient: Recipient, now: number): Buffer[] {
  let keys = signingKeys.get(recipient);
  if (!keys) {
    const current = { value: recipient.signingSecret, expiresAt: Number.POSITIVE_INFINITY };
    keys = [current, ...recipient.retiredSigningSecrets].flatMap(({ value, expiresAt }) =>
      signingKeysOf(value).map((key) => ({ key, expiresAt })),
    );
    signingKeys.set(recipient, keys);
  }
  return keys.filter(({ expiresAt }) => expiresAt > now).map(({ key }) => key);
}
