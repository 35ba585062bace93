import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { FastifyRequest } from "fastify";
import { clientAddress, type TrustedProxies } from "../../capture/client-address.ts";
import { hashKey } from "../../identity/api-keys.ts";
import type { Authentication, Authenticator } from "../../identity/authenticator.ts";
import type { Caller } from "../../identity/principal.ts";
import { SignInTokens } from "../../identity/sign-in-tokens.ts";
import { confinedTo, type Person } from "../../model/access.ts";
import type { Workspace } from "../../model/settings.ts";
import { Problem } from "../../operations/problem.ts";
import type { Services } from "../../operations/services.ts";
import { PROOF_HEADER, SignInCookie } from "./cookie.ts";
import { clientOf, GuessLimit } from "./guess-limit.ts";

/** A key this long cannot be guessed. Only an admin key that the operator chose can be shorter. */
const UNGUESSABLE_LENGTH = 32;

const SIGN_IN_EXPIRED =
  "The sign-in has ended. It lasts 7 days, or 12 hours with single sign-on, and a restore, a rekey or clearing cookies ends it sooner. Sign in again.";
const KEY_INVALID = "The API key is not valid. It may have been revoked.";
const MEMBERSHIP_ENDED = "The sign-in has ended, because the member was removed or the issuer was changed.";
const KEY_ENDED = "The sign-in has ended, because its key was revoked or rotated. Sign in with another key.";

const bindingOf = (challenge: string): string => ` ${challenge}`;

function bearerOf({ headers }: IncomingMessage): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
}

function workspaceOf({ headers }: IncomingMessage): string | undefined {
  return headers["x-hookhold-workspace"] as string | undefined;
}

function requireCaller(authentication: Authentication, unknownCredential: string): Caller {
  if (authentication === "unknown_credential") throw new Problem(401, "unauthorized", unknownCredential);
  if (authentication === "expired_key") throw new Problem(401, "unauthorized", "The API key has expired.");
  if (authentication === "not_a_member") throw new Problem(401, "unauthorized", MEMBERSHIP_ENDED);
  if (authentication === "unknown_workspace") throw new Problem(404, "not_found", "There is no such workspace.");
  return authentication;
}

/** Authenticates HTTP requests by their bearer key or dashboard cookie, and rate-limits wrong keys. */
export class Gate {
  readonly tokens: SignInTokens;
  readonly cookie: SignInCookie;
  readonly #authenticator: Authenticator;
  readonly #guesses: GuessLimit;
  readonly #trustedProxies: TrustedProxies;

  constructor(
    services: Pick<Services, "store" | "sealer" | "clock">,
    authenticator: Authenticator,
    trustedProxies: TrustedProxies,
  ) {
    this.tokens = new SignInTokens(services);
    this.cookie = new SignInCookie(services.sealer);
    this.#authenticator = authenticator;
    this.#guesses = new GuessLimit(services.clock);
    this.#trustedProxies = trustedProxies;
  }

  async callerOf(request: FastifyRequest): Promise<Caller> {
    if (request.headers[PROOF_HEADER] === undefined) return this.callerWithBearer(request.raw);
    return this.callerWithCookie(request);
  }

  async callerWithCookie(request: FastifyRequest): Promise<Caller> {
    const token = this.cookie.read(request);
    const subject = token && (await this.tokens.read("cookie", token));
    if (!subject) throw new Problem(401, "unauthorized", SIGN_IN_EXPIRED);
    return requireCaller(await this.#authenticator.withSignIn(subject, workspaceOf(request.raw)), KEY_ENDED);
  }

  async callerWithBearer(request: IncomingMessage): Promise<Caller> {
    const key = bearerOf(request);
    if (!key) throw new Problem(401, "unauthorized", "Send an API key, as in `Authorization: Bearer <key>`.");
    return this.callerWithKey(request, key, workspaceOf(request));
  }

  async callerWithKey(request: IncomingMessage, key: string, workspace?: string): Promise<Caller> {
    const [outcome] = await Promise.allSettled([this.#authenticator.withKey(key, workspace)]);
    const isWrong = outcome.status === "fulfilled" && outcome.value === "unknown_credential";
    if (!this.#mayRevealVerdict(request, key, isWrong)) {
      throw new Problem(429, "too_many_guesses", "Too many wrong keys came from this address. Try again in a minute.");
    }
    if (outcome.status === "rejected") throw outcome.reason;
    return requireCaller(outcome.value, KEY_INVALID);
  }

  /** Redeems a one-time link. */
  async callerWithLink(token: string): Promise<Caller> {
    const subject = await this.tokens.take("link", token);
    if (!subject) throw new Problem(401, "link_expired", "This link has expired, or has been used already.");
    return requireCaller(await this.#authenticator.withSignIn(subject), KEY_INVALID);
  }

  /** Redeems the code of `hookhold login`. It was issued for the hash of `verifier`, as in PKCE. */
  async callerWithCode(code: string, verifier: string): Promise<Caller> {
    const subject = await this.tokens.take("code", code + bindingOf(hash("sha256", verifier, "base64url")));
    if (!subject) throw new Problem(401, "unauthorized", "The login code has expired, or has been used already.");
    return requireCaller(await this.#authenticator.withSignIn(subject), KEY_INVALID);
  }

  /** Issues a login code for the caller's workspace alone. */
  async codeFor({ id }: Workspace, person: Person, challenge: string): Promise<string> {
    return (await this.tokens.issue("code", { kind: "person", person: confinedTo(person, id) }, bindingOf(challenge)))
      .token;
  }

  /** The address that limits on unauthenticated requests count by. */
  clientOf(request: IncomingMessage): string {
    return clientOf(clientAddress(request, this.#trustedProxies));
  }

  /** This does not touch the store, so it also works while the store is down. */
  hasAdminKey(request: IncomingMessage): boolean {
    const key = bearerOf(request);
    if (!key) return false;
    const isAdmin = this.#authenticator.isAdminKey(key);
    return this.#mayRevealVerdict(request, key, !isAdmin) && isAdmin;
  }

  /**
   * Counts a wrong key, and says whether the client may learn if its key was right. Past the limit, a guesser must get
   * the same answer for a right key as for a wrong one. A right key that is too long to guess still passes, as do links
   * and cookies, so that an attacker who shares the owner's address cannot lock the owner out. The method is
   * synchronous, so concurrent guesses cannot slip past the limit.
   */
  #mayRevealVerdict(request: IncomingMessage, key: string, isWrong: boolean): boolean {
    if (!isWrong && key.length >= UNGUESSABLE_LENGTH) return true;
    const address = clientAddress(request, this.#trustedProxies);
    if (this.#guesses.isReached(address)) return false;
    if (isWrong) this.#guesses.count(address, hashKey(key));
    return true;
  }
}
