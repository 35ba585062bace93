// The HTTP sink for a destination that has `auth`. It is loaded only for such a destination.
import { BLOCKED, UNREACHABLE } from "../../../model/outcome.ts";
import type { AuthOf } from "../../auth.ts";
import { awsSigner } from "../../aws/sign.ts";
import { Deadline } from "../../deadline.ts";
import type { OpenSink, SendResult, SinkContext, SinkSettings } from "../../sink.ts";
import type { HttpSettings } from "../settings.ts";
import { type Authenticator, openWith } from "../sink.ts";
import { googleIdTokens } from "./google.ts";
import { clientCredentials } from "./oauth2.ts";
import { type Token, TokenCache } from "./token-cache.ts";

type Settings = SinkSettings<HttpSettings>;

/** Cloud Run checks the second header in place of the first, when a request has both. */
const AUTHORIZATION = /^(x-serverless-)?authorization$/i;
/** AWS acts on its own headers, so a sender must not have them signed. Those of SNS only describe a notification. */
const AWS_HEADER = /^(authorization$|x-amz-(?!sns-))/i;

export const open: OpenSink<HttpSettings> = (settings, context) => {
  const method = authenticatorFor(settings, context);
  // The destination's own headers stay. The signing gate has already removed any of the sender's that share their names.
  const auth = method && {
    ...method,
    owns: (name: string) => method.owns(name) && !Object.hasOwn(settings.headers, name),
  };
  return openWith(settings, context, auth);
};

function authenticatorFor(settings: Settings, context: SinkContext): Authenticator | undefined {
  const { auth } = settings;
  switch (auth?.type) {
    case "basic":
      return basic(auth, context);
    case "oauth2":
      return bearer(clientCredentials(auth, settings, context), context);
    case "gcp_id_token":
      return bearer(googleIdTokens(auth, settings, context), context);
    case "aws_sigv4":
      return sigV4(auth, settings, context);
    default:
      return undefined;
  }
}

function basic({ username = "", password }: AuthOf<"basic">, { egress }: SinkContext): Authenticator {
  const value = `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  return {
    owns: (name) => AUTHORIZATION.test(name),
    async send(request) {
      const sent = await egress.request({ ...request, headers: [...request.headers, "authorization", value] });
      return { sent, secrets: [value, password] };
    },
  };
}

function bearer(
  fetchToken: (signal: AbortSignal) => Promise<Token | SendResult>,
  { egress, clock }: SinkContext,
): Authenticator {
  const tokens = new TokenCache(fetchToken, clock);
  return {
    owns: (name) => AUTHORIZATION.test(name),
    async send(request) {
      const deadline = new Deadline(request.timeoutMs);
      for (let isLastTry = false; ; isLastTry = true) {
        const token = tokens.get() ?? (await deadline.race(tokens.refresh(request.signal)));
        if (token === undefined)
          return { outcome: UNREACHABLE, error: `timeout after ${request.timeoutMs} ms while waiting for a token` };
        if (typeof token !== "string") return token;
        const headers = [...request.headers, "authorization", `Bearer ${token}`];
        const sent = await egress.request({ ...request, headers, timeoutMs: deadline.leftMs });
        if (isLastTry || sent.kind !== "response" || sent.statusCode !== 401) return { sent, secrets: [token] };
        tokens.reject(token);
      }
    },
  };
}

function sigV4(auth: AuthOf<"aws_sigv4">, settings: Settings, { egress, clock }: SinkContext): Authenticator {
  const sign = awsSigner(settings.url, auth);
  const secrets = auth.sessionToken ? [auth.sessionToken] : [];
  return {
    owns: (name) => AWS_HEADER.test(name),
    async send(request) {
      try {
        return { sent: await egress.request({ ...request, ...sign(request, clock.now()) }), secrets };
      } catch (error) {
        if (!(error instanceof URIError)) throw error;
        return { outcome: BLOCKED, error: "the path has a % that starts no escape, so it cannot be signed" };
      }
    },
  };
}
