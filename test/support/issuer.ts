import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import { send } from "./api.ts";
import { onCleanup } from "./cleanup.ts";

const CLIENT = { oidcClientId: "hookhold", oidcClientSecret: "a-client_secret.with+odd/characters" };
const signingKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

export interface Account {
  sub: string;
  email?: string;
  email_verified?: boolean;
  groups?: string[];
}

export const verified = (email: string, more: Partial<Account> = {}): Account => ({
  sub: `id-${email.split("@")[0]}`,
  email,
  email_verified: true,
  ...more,
});

/**
 * A real OpenID provider on loopback, which signs in whoever `visitor` is without asking. As the standard says, its ID
 * tokens hold no email address or groups, and its user info does.
 */
export async function startIssuer() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  onCleanup(stop);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const issuer = {
    url,
    settings: { oidcIssuer: url, ...CLIENT },
    /** Undefined refuses the sign-in. */
    visitor: undefined as Account | undefined,
    /** Changes each ID token on its way out. */
    tamper: (idToken: string) => idToken,
    stop,
    /** Registers a gateway as the client, and starts to answer. */
    register(dashboardUrl: string) {
      const provider = new Provider(url, {
        clients: [
          {
            client_id: CLIENT.oidcClientId,
            client_secret: CLIENT.oidcClientSecret,
            redirect_uris: [`${dashboardUrl}/sign-in/callback`],
          },
        ],
        jwks: { keys: [signingKey] },
        cookies: { keys: ["a cookie key"] },
        pkce: { required: () => true },
        claims: { email: ["email", "email_verified"], profile: ["groups"] },
        features: { devInteractions: { enabled: false } },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
        findAccount: (_context, accountId) => ({ accountId, claims: () => issuer.visitor }),
        renderError(context, { error }) {
          context.body = error;
        },
      });
      provider.use(async (context, next) => {
        await next();
        if (context.body?.id_token) context.body.id_token = issuer.tamper(context.body.id_token);
      });
      const serve = provider.callback();
      server.on("request", async (request, response) => {
        if (!request.url?.startsWith("/interaction/")) return serve(request, response);
        const accountId = issuer.visitor?.sub;
        if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
        const grant = new provider.Grant({ accountId, clientId: CLIENT.oidcClientId });
        grant.addOIDCScope("openid email profile");
        const result = { login: { accountId }, consent: { grantId: await grant.save() } };
        return provider.interactionFinished(request, response, result);
      });
    },
    /** Follows the issuer's redirects as a browser would, and returns the query that it comes back with. */
    async visit(start: string) {
      const cookies: string[] = [];
      let at = new URL(start);
      while (at.origin === url) {
        const { headers } = await send(at.href, { method: "GET", headers: { cookie: cookies.join("; ") } });
        cookies.unshift(...(headers["set-cookie"] ?? []).map((cookie) => cookie.split(";")[0] as string));
        if (!headers.location) throw new Error(`The issuer stopped at ${at.pathname}.`);
        at = new URL(headers.location, at);
      }
      return at.search;
    },
  };
  return issuer;
}
