// Exchanges a JWT that a service account has signed for one of Google's ID tokens (RFC 7523).
import { createPrivateKey, sign } from "node:crypto";
import { SECOND_MS } from "../../../runtime/time.ts";
import type { AuthOf } from "../../auth.ts";
import type { ServiceAccountKey } from "../../service-account-key.ts";
import type { SendResult, SinkContext, SinkSettings } from "../../sink.ts";
import type { HttpSettings } from "../settings.ts";
import type { Token } from "./token-cache.ts";
import { TokenEndpoint } from "./token-endpoint.ts";

const ASSERTION_SECONDS = 3600;
const CAUSES = {
  invalid_grant:
    "the service account or its key was deleted or disabled, the key has expired, or this machine's clock is wrong",
  invalid_client: "the key file does not describe a valid service account",
  deleted_client: "the service account was deleted",
  disabled_client: "the service account or its key is disabled",
  invalid_scope: "the audience is not valid",
  invalid_request: "the audience or the key is not valid",
};

export function googleIdTokens(
  { serviceAccountKey, audience }: AuthOf<"gcp_id_token">,
  settings: SinkSettings<HttpSettings>,
  { egress, clock }: SinkContext,
): (signal: AbortSignal) => Promise<Token | SendResult> {
  const account: ServiceAccountKey = JSON.parse(serviceAccountKey as string);
  const endpoint = new TokenEndpoint(account.token_uri, settings, egress);
  const key = createPrivateKey(account.private_key);
  const header = { alg: "RS256", typ: "JWT", kid: account.private_key_id };
  const claims = {
    iss: account.client_email,
    sub: account.client_email,
    aud: account.token_uri,
    target_audience: audience ?? defaultAudience(new URL(settings.url)),
  };

  return async (signal) => {
    const iat = Math.floor(clock.now() / SECOND_MS);
    const content = [header, { ...claims, iat, exp: iat + ASSERTION_SECONDS }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const assertion = `${content}.${sign("sha256", Buffer.from(content), key).toString("base64url")}`;
    const form = { grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion };
    const sent = await endpoint.post({ form, timeoutMs: settings.timeoutMs, signal });
    const token = endpoint.read(sent, "id_token", CAUSES, clock.now());
    return "outcome" in token ? token : { value: token.value, lifetimeMs: lifetimeMsOf(token.value) };
  };
}

/** Cloud Run expects the service's origin. Functions share a host, so each expects its own name after it. */
function defaultAudience({ origin, hostname, pathname }: URL): string {
  return hostname.endsWith(".cloudfunctions.net") ? `${origin}/${pathname.split("/")[1]}` : origin;
}

/** Both times are Google's, so this machine's clock does not matter. */
function lifetimeMsOf(idToken: string): number | undefined {
  try {
    const { exp, iat } = JSON.parse(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString());
    return exp > iat ? (exp - iat) * SECOND_MS : undefined;
  } catch {
    return undefined;
  }
}
