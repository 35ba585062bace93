import type { Dispatcher } from "undici";
import { decompress, type ResponseBody } from "./decompress.ts";
import { describeFailure, errorCode } from "./failure.ts";
import { hostAndPort } from "./host-name.ts";
import type { Refusal } from "./policy.ts";
import type { Connection, Pool } from "./pool.ts";
import type { TlsOptions } from "./tls-contexts.ts";
import { withUserAgent } from "./user-agent.ts";

export interface EgressRequest {
  workspaceName: string;
  origin: string;
  /** Includes the query, and is sent without normalising. */
  path: string;
  method: "GET" | "POST" | "PUT" | "PATCH";
  /** Name, value, name, value…, with repeats kept. The text is Latin-1, so each character is one byte. */
  headers: string[];
  body?: Buffer;
  /** Covers the whole request, from the DNS look-up to the last byte read. */
  timeoutMs: number;
  /** How much of the response's body to return, counted after decompression. */
  keepResponseBytes: number;
  signal?: AbortSignal;
  tls?: TlsOptions;
}

export interface EgressResponse extends ResponseBody {
  kind: "response";
  statusCode: number;
  /** By lower-case name. `content-encoding` and `content-length` describe the body before it was decompressed. */
  headers: ResponseHeaders;
  contentType?: string;
  retryAfter?: string;
  location?: string;
}

export type EgressResult = EgressResponse | ({ kind: "blocked" } & Refusal) | { kind: "failed"; message: string };

/** The result is a promise for a compressed body, which is decompressed after the connection has been released. */
type ResultOrPromise = EgressResult | Promise<EgressResult>;
type ResponseHeaders = Record<string, string | string[] | undefined>;

/** Reading this much of an unwanted body is cheaper than a new connection. Past it, the connection is closed. */
const MAX_DRAINED_BYTES = 64 * 1024;
const STALE_CODES = new Set(["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"]);
const CONNECTION_HEADER = /^(?:host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;
const NO_BYTES = Buffer.alloc(0);

/** One request, from the DNS look-up to the result. The result is reported exactly once, however the request ends. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly #request: EgressRequest;
  readonly #pool: Pool;
  readonly #report: (result: ResultOrPromise) => void;
  readonly #timer: NodeJS.Timeout;
  #addresses: readonly string[] | undefined;
  #dialling: AbortController | undefined;
  #connection: Connection | undefined;
  #mayBeStale = false;
  #statusCode = 0;
  #headers: ResponseHeaders | undefined;
  readonly #kept: Buffer[] = [];
  #encoding: string | undefined;
  #bytesToKeep = 0;
  #bytesRead = 0;
  #done = false;

  constructor(request: EgressRequest, pool: Pool, report: (result: ResultOrPromise) => void) {
    this.#request = request;
    this.#pool = pool;
    this.#report = report;
    this.#timer = setTimeout(() => this.#timeOut(), request.timeoutMs);
    pool.activeRequests++;
  }

  /** Every request gets its connection here, whether new or pooled, so none can skip the address check. */
  sendTo(addresses: readonly string[]): void {
    if (this.#done) return;
    const refusal = this.#pool.check(addresses);
    if (refusal) {
      this.#finish({ kind: "blocked", ...refusal });
      return;
    }
    this.#addresses = addresses;
    const pooled = this.#pool.take(addresses);
    this.#mayBeStale = pooled !== undefined;
    if (pooled) this.#dispatch(pooled);
    else this.#connect(addresses);
  }

  /** Ends the request early. If a status code has already arrived, the result is that response and not a failure. */
  stop(cause: string): void {
    if (this.#done) return;
    const { host, port } = this.#pool.endpoint;
    const message = `${hostAndPort(host, port)}: ${cause}`;
    this.#finish(this.#statusCode ? this.#response(false) : { kind: "failed", message });
    this.#dialling?.abort();
    if (this.#connection) this.#pool.discard(this.#connection);
  }

  /** undici tells its two handler interfaces apart by this method. */
  onRequestStart(): void {}

  onResponseStart(_controller: unknown, statusCode: number, headers: ResponseHeaders): void {
    this.#mayBeStale = false;
    if (statusCode < 200) return;
    this.#statusCode = statusCode;
    this.#headers = headers;
    const { keepResponseBytes } = this.#request;
    const encoding = keepResponseBytes > 0 ? first(headers["content-encoding"]) : undefined;
    this.#encoding = encoding === "identity" ? undefined : encoding;
    this.#bytesToKeep = this.#encoding ? Math.max(keepResponseBytes, MAX_DRAINED_BYTES) : keepResponseBytes;
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    const room = this.#bytesToKeep - this.#bytesRead;
    if (room > 0) this.#kept.push(Buffer.from(chunk.subarray(0, room)));
    this.#bytesRead += chunk.length;
    if (this.#bytesRead > Math.max(this.#bytesToKeep, MAX_DRAINED_BYTES)) this.stop("the response is too large");
  }

  onResponseEnd(): void {
    if (this.#done) return;
    this.#pool.release(this.#connection as Connection);
    this.#finish(this.#response(true));
  }

  onResponseError(_controller: unknown, error: Error): void {
    if (this.#done) return;
    if (this.#mayBeStale && !this.#connection?.interim.sawInterim && STALE_CODES.has(errorCode(error))) {
      // The receiver closed an idle connection just as the request was sent. That is no fault, so resend it once.
      this.#mayBeStale = false;
      this.#pool.discard(this.#connection as Connection);
      this.#connection = undefined;
      this.#connect(this.#addresses as string[]);
    } else {
      if (this.#connection && !this.#statusCode) this.#pool.demote(this.#connection.address);
      this.stop(describeFailure(error));
    }
  }

  #connect(addresses: readonly string[]): void {
    this.#dialling = new AbortController();
    this.#pool.connect(addresses, this.#dialling.signal).then(
      (connection) => (this.#done ? this.#pool.discard(connection) : this.#dispatch(connection)),
      (error) => this.stop(describeFailure(error)),
    );
  }

  #dispatch(connection: Connection): void {
    const { method, path, headers, body } = this.#request;
    this.#dialling = undefined;
    this.#connection = connection;
    connection.interim.expectResponse();
    connection.client.dispatch({ method, path, headers: withUserAgent(withoutConnectionHeaders(headers)), body }, this);
  }

  #timeOut(): void {
    if (this.#connection && !this.#statusCode) this.#pool.demote(this.#connection.address);
    const stage = this.#connection ? "waiting for an answer" : this.#addresses ? "connecting" : "waiting for DNS";
    this.stop(`timeout after ${this.#request.timeoutMs} ms while ${stage}`);
  }

  #response(complete: boolean): ResultOrPromise {
    const response = {
      kind: "response",
      statusCode: this.#statusCode,
      headers: this.#headers ?? {},
      contentType: first(this.#headers?.["content-type"]),
      retryAfter: first(this.#headers?.["retry-after"]),
      location: first(this.#headers?.location),
      body: this.#kept.length === 0 ? NO_BYTES : Buffer.concat(this.#kept),
      truncated: !complete || this.#bytesRead > this.#bytesToKeep,
    } as const;
    if (!this.#encoding) return response;
    const decompressed = decompress(response, this.#encoding, this.#request.keepResponseBytes);
    return decompressed.then((body) => ({ ...response, ...body }));
  }

  #finish(result: ResultOrPromise): void {
    this.#done = true;
    clearTimeout(this.#timer);
    this.#pool.activeRequests--;
    this.#report(result);
  }
}

/** The client sets the host and framing headers. A caller's `host` could select another site at the checked address. */
function withoutConnectionHeaders(headers: string[]): string[] {
  const kept: string[] = [];
  for (let at = 0; at < headers.length; at += 2) {
    const name = headers[at] as string;
    if (!CONNECTION_HEADER.test(name)) kept.push(name, headers[at + 1] as string);
  }
  return kept;
}

function first(value: string | string[] | undefined): string | undefined {
  return Array.isArray(value) ? value[0] : value;
}
