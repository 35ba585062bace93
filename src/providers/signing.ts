import { createHash, randomUUID } from "node:crypto";
import type { Verifier } from "../model/verifier.ts";
import { type InboundRequest, RequestView } from "../requests/request.ts";
import { genericSample } from "./kit/generic.ts";
import { TEXT_KEY } from "./kit/keys.ts";
import { signatureMatches } from "./kit/signature-matches.ts";
import { splitUrl } from "./kit/urls.ts";
import type { Credentials, ResignOptions, Scheme } from "./provider.ts";
import { findProvider, schemeFor, tryOrUndefined } from "./registry.ts";

/** On a delivery attempt, these headers carry Hookhold's own signature. */
const OUR_HEADERS = /^(webhook|svix)-/;

/**
 * Remakes the provider's signature headers for a delivery attempt, so that an unchanged receiver accepts it. Undefined
 * if the original headers stay valid. Call it only for a `verified` event, because the result signs the whole body.
 */
export function resign(
  verifier: Verifier,
  request: RequestView,
  options: ResignOptions,
): Record<string, string> | undefined {
  return tryOrUndefined(() => {
    const scheme = schemeFor(verifier);
    const headers = scheme?.resign?.(verifier, request, options);
    if (!scheme || !headers || Object.keys(headers).some((name) => OUR_HEADERS.test(name))) return undefined;
    // An event with none of the scheme's headers was verified under a provider that the source had earlier.
    if (scheme.headers.every((name) => request.header(name) === undefined)) return undefined;
    return hasUnsignedPath(scheme, verifier, request, options) ? undefined : headers;
  });
}

/**
 * True if the sender's signature does not cover the request's sub-path. That happens behind a rewriting proxy, where a
 * signature for the source's `publicUrl` passes with any sub-path. Re-signing that sub-path would let someone who
 * captured the request replay it against another of the receiver's routes.
 */
function hasUnsignedPath(scheme: Scheme, verifier: Verifier, request: RequestView, options: ResignOptions): boolean {
  if (!scheme.signsUrl || !options.appendsPath || !options.signedUrls) return false;
  const urls = options.signedUrls.filter((url) => !splitUrl(url).path.endsWith(request.path));
  return urls.length > 0 && (options.isReshaped === true || signatureMatches(scheme, verifier, request, urls));
}

/** Signs as the provider would, with the first secret. `url` is the whole URL, sub-path and query included. */
export function signRequest(
  verifier: Verifier,
  request: InboundRequest,
  options: { now: number; url: string },
): InboundRequest | undefined {
  const [secret] = verifier.secrets;
  if (!secret) return undefined;
  const { settings } = verifier;
  return tryOrUndefined(() => schemeFor(verifier)?.sign?.(new RequestView(request), { ...options, secret, settings }));
}

/** An unsigned sample of the provider's events, with a new id. */
export function sampleRequest(provider: string): InboundRequest {
  const { body, headers, query = "" } = (findProvider(provider)?.sample ?? genericSample)(randomUUID());
  return {
    method: "POST",
    path: "",
    query,
    headers: Object.entries({ "content-type": "application/json", ...headers }).flat(),
    body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)),
  };
}

/** Derives a well-formed secret from a seed, deterministically. Undefined if a secret cannot sign for this provider. */
export function secretFromSeed(provider: string, seed: Buffer): string | undefined {
  const scheme = schemeFor({ provider, secrets: [], settings: {} });
  if (!scheme?.sign) return undefined;
  return (scheme.key ?? TEXT_KEY).fromSeed?.(createHash("sha256").update(seed).digest());
}

/** Where this verifier's senders put a static credential. An HMAC key is never sent, so it is not listed. */
export function credentialsOf(verifier: Verifier): Credentials {
  const { headers = [], query = [], bodyFields = [], values = [] } = schemeFor(verifier)?.credentials?.(verifier) ?? {};
  return { headers, query, bodyFields, values: values.filter(Boolean) };
}
