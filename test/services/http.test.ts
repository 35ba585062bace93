import { describe, expect, test } from "vitest";
import { onCleanup, sharedSetUp } from "../support/cleanup.ts";
import { type Received, startReceiver } from "../support/receiver.ts";
import { DELIVERED, retrying, startSinkScene } from "./conformance/scene.ts";
import type { Service } from "./conformance/service.ts";
import { conformance } from "./conformance/suite.ts";
import { restartable } from "./servers/http.ts";
import { startTokenIssuer } from "./servers/token-issuer.ts";

interface Guard {
  admits(request: Received): Promise<unknown>;
  right: object;
  wrong: { settings: Record<string, unknown>; error: RegExp };
}

async function guardedReceiver({ admits, right, wrong }: Guard): Promise<Service> {
  const taken: Received[] = [];
  const receiver = await startReceiver(async (request) => {
    if (!(await admits(request))) return 401;
    taken.push(request);
    return 204;
  });
  let made = 0;
  return {
    ...restartable(receiver),
    forUnverifiedEvents: { headersOnUnsigned: true },
    async newTarget() {
      const path = `/hook/${++made}`;
      return {
        settings: (port) => ({ url: `http://127.0.0.1:${port}${path}`, ...right }),
        wrongCredentials: wrong,
        read: async () =>
          taken
            .filter(({ url }) => url === path)
            .map(({ headers, body }) => ({ eventId: headers["x-relay-event-id"], headers, body })),
      };
    },
  };
}

describe("with a header", () => {
  const service = sharedSetUp(() =>
    guardedReceiver({
      admits: async ({ headers }) => headers["x-api-key"] === "right",
      right: { headers: { "x-api-key": "right" } },
      wrong: { settings: { headers: { "x-api-key": "wrong" } }, error: /answered 401/ },
    }),
  );
  conformance(service);
});

describe("with OAuth2", () => {
  const shared = sharedSetUp(async () => {
    const issuer = await startTokenIssuer();
    onCleanup(issuer.close);
    const service = await guardedReceiver({
      admits: ({ headers }) => issuer.find(headers.authorization),
      right: { auth: issuer.auth },
      wrong: { settings: { auth: { ...issuer.auth, clientSecret: "wrong" } }, error: /client secret is wrong/ },
    });
    return { issuer, service };
  });
  conformance(() => shared().service);

  test("a client that must post its secret gets a token too, and a scope that it may not have is named", async () => {
    const { issuer } = shared();
    const receiver = await startReceiver();
    const { addRoute } = await startSinkScene();
    const { attempt, change } = await addRoute({ url: receiver.url, auth: { ...issuer.auth, clientId: "post" } });
    expect(await attempt({})).toMatchObject(DELIVERED);
    expect(await issuer.find(receiver.requests[0].headers.authorization)).toMatchObject({
      clientId: "post",
      scope: issuer.auth.scope,
    });

    await change({ auth: { ...issuer.auth, scope: "admin" } });
    expect(await attempt({})).toMatchObject(retrying("invalid_scope"));
    expect(receiver.requests).toHaveLength(1);
  });
});
