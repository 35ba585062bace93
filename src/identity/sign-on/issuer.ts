// The authorization code flow of OpenID Connect. This file is loaded on the first sign-on.
import * as oidc from "openid-client";
import type { EgressClient } from "../../egress/index.ts";
import { messageOf } from "../../runtime/log.ts";
import { type Claims, type Profile, profileOf } from "./claims.ts";
import { SignOnError } from "./error.ts";
import { guardedFetch } from "./guarded-fetch.ts";

export interface IssuerSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  scopes: string;
  groupsClaim: string;
  redirectUri: string;
}

/** The values that tie the issuer's answer to the browser that asked for it. */
export interface Checks {
  state: string;
  nonce: string;
  codeVerifier: string;
}

export class Issuer {
  readonly #settings: IssuerSettings;
  readonly #egress: Pick<EgressClient, "send">;
  #discovering: Promise<oidc.Configuration> | undefined;
  #discovered: oidc.Configuration | undefined;

  constructor(settings: IssuerSettings, egress: Pick<EgressClient, "send">) {
    this.#settings = settings;
    this.#egress = egress;
  }

  /** Reads the issuer's metadata each time, so that no browser is sent to an issuer that is down. */
  async authorizationUrl({ state, nonce, codeVerifier }: Checks): Promise<string> {
    const { scopes, redirectUri } = this.#settings;
    const parameters = {
      redirect_uri: redirectUri,
      scope: scopes,
      state,
      nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(codeVerifier),
      code_challenge_method: "S256",
    };
    return this.#discover()
      .then((configuration) => oidc.buildAuthorizationUrl(configuration, parameters).href)
      .catch(explain);
  }

  /** Redeems the callback's code. `needsGroups` says whether any member is a group. */
  profileFor(query: URLSearchParams, checks: Checks, needsGroups: boolean): Promise<Profile> {
    return this.#redeem(query, checks, needsGroups).catch(explain);
  }

  async #redeem(query: URLSearchParams, checks: Checks, needsGroups: boolean): Promise<Profile> {
    const { redirectUri, groupsClaim } = this.#settings;
    const configuration = this.#discovered ?? (await this.#discover());
    const tokens = await oidc.authorizationCodeGrant(configuration, new URL(`${redirectUri}?${query}`), {
      expectedState: checks.state,
      expectedNonce: checks.nonce,
      pkceCodeVerifier: checks.codeVerifier,
    });
    const idToken = tokens.claims() as Claims;
    const profile = profileOf(idToken, groupsClaim);
    const isComplete = profile.email !== null && (profile.groups !== undefined || !needsGroups);
    if (isComplete || !configuration.serverMetadata().userinfo_endpoint) return profile;
    // In this flow an issuer may keep claims out of the ID token, as Okta does.
    const userInfo = await oidc.fetchUserInfo(configuration, tokens.access_token, profile.subject);
    return profileOf(idToken, groupsClaim, userInfo);
  }

  /** Anyone can start a sign-on, so concurrent ones share a single request. */
  #discover(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientSecret } = this.#settings;
    this.#discovering ??= oidc
      .discovery(new URL(issuer), clientId, undefined, clientAuthentication(clientSecret), {
        [oidc.customFetch]: guardedFetch(this.#egress),
        // The first turns on the check of the ID token's signature. The settings allow plain HTTP only on loopback.
        execute: [oidc.enableNonRepudiationChecks, ...(issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [])],
      })
      .then((configuration) => {
        this.#discovered = configuration;
        return configuration;
      })
      .catch((error) => {
        if (error.cause instanceof SignOnError) throw error.cause;
        const advice = "Check that HOOKHOLD_OIDC_ISSUER is exactly the issuer's identifier.";
        throw new SignOnError(
          "issuer_unavailable",
          `The issuer's metadata is not usable: ${messageOf(error)}. ${advice}`,
        );
      })
      .finally(() => {
        this.#discovering = undefined;
      });
    return this.#discovering;
  }
}

/** Basic is the standard's default, but issuers disagree on how it encodes a secret, so the body is preferred. */
function clientAuthentication(secret: string): oidc.ClientAuth {
  return (server, ...request) => {
    const takesBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    return (takesBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...request);
  };
}

/** Quotes only an error's code, because the free text of a callback is whatever its sender put in the URL. */
function explain(error: Error & { error?: string }): never {
  const own = [error, error.cause].find((one) => one instanceof SignOnError);
  if (own) throw own;
  const code = /^\w{1,60}$/.exec(error.error ?? "")?.[0];
  if (code === "invalid_client" || code === "unauthorized_client") {
    const advice = "Check HOOKHOLD_OIDC_CLIENT_ID and HOOKHOLD_OIDC_CLIENT_SECRET.";
    throw new SignOnError("issuer_unavailable", `The issuer refused Hookhold's credentials (${code}). ${advice}`);
  }
  const cause = error.cause instanceof Error ? error.cause : error;
  const finding = code
    ? `The issuer refused the sign-in (${code}).`
    : `The issuer's answer is not valid: ${cause.message}.`;
  throw new SignOnError("invalid_callback", `${finding} Sign in again.`);
}
