import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
// @ts-expect-error The package has no types.
import Provider from "oidc-provider";

/** It has the characters that must be escaped in Basic authentication. */
const CLIENT_SECRET = "s3cret+with/odd=characters:%20&more";
const SCOPE = "events:write";

/** A real OAuth2 server on loopback. Its clients `basic` and `post` are each registered for one way to authenticate. */
export async function startTokenIssuer() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const provider = new Provider(origin, {
    clients: ["basic", "post"].map((method) => ({
      client_id: method,
      client_secret: CLIENT_SECRET,
      token_endpoint_auth_method: `client_secret_${method}`,
      grant_types: ["client_credentials"],
      redirect_uris: [],
      response_types: [],
      scope: SCOPE,
    })),
    scopes: [SCOPE, "admin"],
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    ttl: { ClientCredentials: 3600 },
  });
  server.on("request", provider.callback());
  return {
    auth: { type: "oauth2", tokenUrl: `${origin}/token`, clientId: "basic", clientSecret: CLIENT_SECRET, scope: SCOPE },
    /** The issuer's record of the token in an Authorization header, if the token is valid. */
    find: (authorization = "") => provider.ClientCredentials.find(authorization.replace("Bearer ", "")),
    close: () => server.close().closeAllConnections(),
  };
}
