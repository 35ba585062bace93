import { randomBytes } from "node:crypto";
import type { Clock } from "../runtime/clock.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../runtime/time.ts";
import type { Sealer } from "../secrets/sealer.ts";
import type { SignInRow } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { hashKey } from "./api-keys.ts";
import { type SignInSubject, signInSubjectOf } from "./names.ts";
import type { Principal } from "./principal.ts";

export const LIFETIME_MS = { link: 15 * MINUTE_MS, cookie: 7 * DAY_MS, code: 2 * MINUTE_MS };
/** The issuer does not tell Hookhold when someone leaves, so a member signs in with it again each working day. */
const MEMBER_LIFETIME_MS = 12 * HOUR_MS;
/** The clock skew that is tolerated between the node that issues a token and the node that reads it. */
const MAX_SKEW_MS = 5 * MINUTE_MS;
type Kind = keyof typeof LIFETIME_MS;

function lifetimeMs(kind: Kind, subject: SignInSubject): number {
  return typeof subject === "string" ? LIFETIME_MS[kind] : Math.min(LIFETIME_MS[kind], MEMBER_LIFETIME_MS);
}

interface Dependencies {
  store: Pick<Store, "signIns">;
  sealer: Sealer;
  clock: Pick<Clock, "now">;
}

/**
 * The tokens in one-time links, cookies and login codes. They are kept in the store, so that every node accepts them. A token
 * resolves to a subject, which must then pass `Authenticator.withSignIn`, since its key may have been revoked.
 */
export class SignInTokens {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** With `binding`, the token is valid only with that text appended. */
  async issue(kind: Kind, principal: Principal, binding = ""): Promise<{ token: string; expiresAt: number }> {
    const { store, sealer, clock } = this.#dependencies;
    const token = randomBytes(24).toString("hex");
    const subject = signInSubjectOf(principal);
    const expiresAt = clock.now() + lifetimeMs(kind, subject);
    const keyHash = sealer.seal(subject);
    await store.signIns.add({ id: idOf(kind, token + binding), keyHash, expiresAt }, clock.now());
    return { token, expiresAt };
  }

  /** The token's subject, or undefined if the token is unknown or has expired. */
  async read(kind: Kind, token: string): Promise<SignInSubject | undefined> {
    return this.#subjectOf(kind, await this.#dependencies.store.signIns.get(idOf(kind, token)));
  }

  /** Like `read`, but also deletes the token. */
  async take(kind: Kind, token: string): Promise<SignInSubject | undefined> {
    // Reading first means that an unauthenticated request with a made-up token cannot cause a write.
    if (!(await this.read(kind, token))) return undefined;
    return this.#subjectOf(kind, await this.#dependencies.store.signIns.take(idOf(kind, token)));
  }

  #subjectOf(kind: Kind, row: SignInRow | undefined): SignInSubject | undefined {
    const { sealer, clock } = this.#dependencies;
    if (!row) return undefined;
    const leftMs = row.expiresAt - clock.now();
    if (leftMs <= 0) return undefined;
    const subject = sealer.open<SignInSubject>(row.keyHash);
    // The upper bound refuses a token that was issued while the clock was far ahead, and so would last too long.
    return leftMs <= lifetimeMs(kind, subject) + MAX_SKEW_MS ? subject : undefined;
  }
}

/** The kind is part of the hash, so that a link's token cannot be used as a cookie. */
function idOf(kind: Kind, token: string): string {
  return hashKey(`${kind} ${token}`);
}
