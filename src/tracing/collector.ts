import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type Address, classify, parseAddress } from "../egress/address.ts";
import { checkUrl, EgressClient, type EgressOptions, parseEgressAllow } from "../egress/index.ts";
import { type Encoder, otlpEncoder } from "./otlp.ts";
import type { TracingSettings } from "./settings.ts";
import type { Span } from "./span.ts";

export type CollectorEgress = Omit<EgressOptions, "allow">;

export interface ExportFailure {
  cause: string;
  mayRetry: boolean;
}

/** The statuses after which OTLP allows a request to be sent again. */
const RETRYABLE_STATUSES = [429, 502, 503, 504];
/** The name under which `parseEgressAllow` files an entry that has no workspace. */
const ALLOWED_FOR = "default";

/**
 * Sends spans to the operator's collector. It has an egress guard of its own, which allows the collector's host and
 * port. So a private address needs no allow entry, and no workspace gains a way to reach it.
 */
export class Collector {
  readonly #settings: TracingSettings;
  readonly #encoder: Encoder;
  readonly #egress: EgressClient;

  /** Throws if the egress policy refuses the address outright, as it does a metadata address. */
  constructor(settings: TracingSettings, options: CollectorEgress) {
    const { url, ca } = settings;
    const refusal = checkUrl(url.origin, new Map(), ALLOWED_FOR);
    if (refusal?.rule === "link_local_or_metadata" || refusal?.rule === "invalid_url") throw new Error(refusal.message);
    this.#settings = settings;
    this.#encoder = otlpEncoder(settings);
    this.#egress = new EgressClient({
      ...options,
      allow: parseEgressAllow(`${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`),
      ca: [options.ca, ca].filter(Boolean).join("\n") || undefined,
      // A forward proxy is the way out of the network, and usually refuses private addresses.
      noProxy: (host, port, address) =>
        classify(parseAddress(address) as Address) !== "public" || options.noProxy?.(host, port, address) === true,
    });
  }

  /** Resolves to undefined once the collector has taken the spans. */
  async send(spans: Span[]): Promise<ExportFailure | undefined> {
    const { url, headers, timeoutMs, gzip: compresses } = this.#settings;
    const encoded = this.#encoder.encode(spans);
    const result = await this.#egress.send({
      workspaceName: ALLOWED_FOR,
      origin: url.origin,
      path: url.pathname + url.search,
      method: "POST",
      headers: [
        ...headers,
        "content-type",
        this.#encoder.contentType,
        ...(compresses ? ["content-encoding", "gzip"] : []),
      ],
      body: compresses ? await promisify(gzip)(encoded) : encoded,
      timeoutMs,
      keepResponseBytes: 0,
    });
    if (result.kind !== "response") return { cause: result.message, mayRetry: true };
    const { statusCode } = result;
    if (statusCode >= 200 && statusCode < 300) return undefined;
    return { cause: `the collector answered ${statusCode}`, mayRetry: RETRYABLE_STATUSES.includes(statusCode) };
  }

  /** Ends the request under way, and fails later ones. */
  close(): Promise<void> {
    return this.#egress.close();
  }
}
