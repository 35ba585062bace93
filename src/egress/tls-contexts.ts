import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { trustedRoots } from "./dial.ts";

/**
 * One destination's TLS settings, in PEM. The object's identity matters: requests share a connection only if they pass
 * the very same object.
 */
export interface TlsOptions {
  /** The authorities to trust, in place of the default ones. */
  ca?: string;
  /** Trusts the default authorities as well as `ca`. */
  keepsDefaultRoots?: boolean;
  /** The client certificate, followed by its chain. */
  cert?: string;
  key?: string;
}

export interface TlsContext {
  id: number;
  secureContext: SecureContext;
}

/** Builds each TLS context once. No TLS session is ever resumed, so no identity can pass between connections. */
export class TlsContexts {
  readonly standard: TlsContext;
  readonly #operatorCa: string | undefined;
  readonly #built = new WeakMap<TlsOptions, TlsContext>();
  #lastId = 0;

  constructor(operatorCa: string | undefined) {
    this.#operatorCa = operatorCa;
    this.standard = { id: 0, secureContext: trustedRoots(operatorCa) };
  }

  for(options: TlsOptions | undefined): TlsContext {
    if (!options || (options.ca === undefined && options.cert === undefined)) return this.standard;
    let context = this.#built.get(options);
    if (!context) {
      const { cert, key, ca } = options;
      // With a partial chain allowed, `ca` may be an intermediate authority, or the server's own certificate.
      const trust = { ca: this.#authoritiesOf(options), allowPartialTrustChain: ca !== undefined };
      context = { id: ++this.#lastId, secureContext: createSecureContext({ cert, key, ...trust }) };
      this.#built.set(options, context);
    }
    return context;
  }

  /** Undefined stands for Node's own store, which is shared and so costs nothing to use. */
  #authoritiesOf({ ca, keepsDefaultRoots }: TlsOptions): string[] | undefined {
    if (ca !== undefined && !keepsDefaultRoots) return [ca];
    const added = [ca, this.#operatorCa].filter((pem) => pem !== undefined);
    return added.length > 0 ? [...rootCertificates, ...added] : undefined;
  }
}
