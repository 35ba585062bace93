import { LRUCache } from "lru-cache";
import type { StoredRequest } from "../model/event.ts";
import type { Source } from "../model/settings.ts";
import { MASK } from "../model/stored-request.ts";
import { credentialsOf } from "../providers/index.ts";
import { isProxyCredential } from "../requests/proxy-headers.ts";
import type { InboundRequest } from "../requests/request.ts";
import { publicUrlWith } from "../requests/signed-urls.ts";
import { distinct, getOrCreate } from "../runtime/collections.ts";
import type { BodyCredentials } from "./body-mask.ts";
import type { Sealer } from "./sealer.ts";

/** A snapshot of the source at capture, so that later changes to the source do not change how a request is read. */
export interface CaptureContext extends BodyCredentials {
  ingestUrl: string;
  publicUrl?: string;
  hadVerifier: boolean;
}

type Originals = Omit<InboundRequest, "method" | "body"> & { body?: string };
export type Revealed = Omit<Originals, "body"> & { body?: Uint8Array };
type MaskedRequest = Pick<StoredRequest, "path" | "query" | "headers" | "context" | "credentials" | "body">;

interface MaskRules {
  headers: Set<string>;
  query: string[];
  secrets: string[];
  /** The sealed `CaptureContext`. It is sealed once, and shared by every request to this ingest URL. */
  context: string;
}

const WELL_KNOWN_HEADERS = [
  "authorization",
  "proxy-authorization",
  "cookie",
  "api-key",
  "x-api-key",
  "x-auth-token",
  "x-access-token",
  "x-amz-security-token",
  "x-buildkite-token",
  "x-gitlab-token",
  "x-goog-channel-token",
  "x-hook-secret",
  "x-telegram-bot-api-secret-token",
  "x-webhook-secret",
  "x-webhook-token",
  "cf-webhook-auth",
];

/** A shorter secret turns up in other text by chance, and masking that would break the request. */
const MIN_SEARCHED_LENGTH = 8;
const MAX_CACHED_CONTEXTS = 10_000;

/** Masks a request's credentials at capture, and seals the original values so that verification can still use them. */
export class Credentials {
  readonly #sealer: Sealer;
  readonly #rules = new WeakMap<Source, Map<string, MaskRules>>();
  readonly #contexts = new LRUCache<string, CaptureContext>({
    max: MAX_CACHED_CONTEXTS,
    memoMethod: (sealed) => this.#sealer.open(sealed),
  });
  /** The requests of a batch share one context, and comparing its long text is much cheaper than a map look-up. */
  #latest: { sealed: string; opened: CaptureContext } | undefined;

  constructor(sealer: Sealer) {
    this.#sealer = sealer;
  }

  /** The request as it is stored. With `sealBody`, for a handshake that carries a secret, the body is sealed too. */
  maskCredentials(source: Source, ingestUrl: string, request: InboundRequest, sealBody: boolean): MaskedRequest {
    const rules = getOrCreate(
      getOrCreate(this.#rules, source, () => new Map()),
      ingestUrl,
      () => this.#rulesFor(source, ingestUrl),
    );
    const holdsSecret = (text: string): boolean => rules.secrets.some((secret) => text.includes(secret));
    const isCredential = (name: string): boolean => rules.headers.has(name) || isProxyCredential(name);
    let masked = sealBody;
    const mask = (): string => {
      masked = true;
      return MASK;
    };

    const headers = request.headers.map((text, at, all) => {
      const credential = at % 2 === 1 && (isCredential((all[at - 1] as string).toLowerCase()) || holdsSecret(text));
      return credential ? mask() : text;
    });
    const path = request.path.replace(/[^/]+/g, (segment) => (holdsSecret(segment) ? mask() : segment));
    const query = request.query.replace(/[^&]+/g, (pair) => {
      const [[name = "", value = ""] = []] = new URLSearchParams(pair);
      if (holdsSecret(name)) return mask();
      return rules.query.includes(name) || holdsSecret(value) || holdsSecret(pair)
        ? `${pair.split("=")[0]}=${mask()}`
        : pair;
    });

    const body = sealBody ? request.body.toString("base64") : undefined;
    const originals: Originals = { path: request.path, query: request.query, headers: request.headers, body };
    return {
      path,
      query,
      headers: JSON.stringify(headers),
      context: rules.context,
      credentials: masked ? this.#sealer.seal(originals) : null,
      body: sealBody ? new Uint8Array() : request.body,
    };
  }

  /**
   * Masks a stored request again after its verifier was corrected, since the new verifier may treat more of the request
   * as credentials. Whatever was masked stays masked. Returns undefined if there is nothing more to mask.
   */
  maskAgain(source: Source, stored: StoredRequest, masked: InboundRequest): StoredRequest | undefined {
    const captured = this.contextOf(stored);
    const own = source.verifier ? credentialsOf(source.verifier) : undefined;
    const secrets = distinct([...captured.secrets, ...(own?.values ?? [])]);
    const bodyFields = distinct([...(captured.bodyFields ?? []), ...(own?.bodyFields ?? [])]);
    const { path, query, headers, credentials } = this.maskCredentials(source, captured.ingestUrl, masked, false);
    const knowsMore =
      secrets.some((secret) => !captured.secrets.includes(secret)) ||
      bodyFields.some((field) => !captured.bodyFields?.includes(field));
    if (!knowsMore && path === stored.path && query === stored.query && headers === stored.headers) return undefined;
    const context = this.#sealer.seal({ ...captured, secrets, bodyFields } satisfies CaptureContext);
    return { ...stored, path, query, headers, context, credentials: stored.credentials ?? credentials };
  }

  contextOf({ context }: Pick<StoredRequest, "context">): CaptureContext {
    if (context === this.#latest?.sealed) return this.#latest.opened;
    const opened = this.#contexts.memo(context);
    this.#latest = { sealed: context, opened };
    return opened;
  }

  /** The parts that are masked in the stored request, as they were sent. Undefined if nothing is masked. */
  originalsOf({ credentials }: Pick<StoredRequest, "credentials">): Revealed | undefined {
    if (credentials === null) return undefined;
    const { body, ...originals } = this.#sealer.open<Originals>(credentials);
    return body === undefined ? originals : { ...originals, body: Buffer.from(body, "base64") };
  }

  #rulesFor(source: Source, ingestUrl: string): MaskRules {
    const own = source.verifier ? credentialsOf(source.verifier) : undefined;
    const tokens = [source.token, ...source.retiredTokens.map(({ value }) => value)];
    const secrets = [...tokens, ...(own?.values ?? [])];
    const context: CaptureContext = {
      ingestUrl,
      publicUrl: publicUrlWith(source, ingestUrl.slice(ingestUrl.lastIndexOf("/") + 1)),
      hadVerifier: source.verifier !== null,
      secrets,
      bodyFields: own?.bodyFields.length ? own.bodyFields : undefined,
    };
    return {
      headers: new Set([...WELL_KNOWN_HEADERS, ...(own?.headers ?? [])]),
      query: own?.query ?? [],
      secrets: secrets.filter((secret) => secret.length >= MIN_SEARCHED_LENGTH),
      context: this.#sealer.seal(context),
    };
  }
}
