// How an HTTP destination proves who it is, and whom its credentials may reach.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:https";
import type { TLSSocket } from "node:tls";
import { jwtVerify } from "jose";
import { expect, test } from "vitest";
import { send } from "../support/api.ts";
import { AWS_AUTH, isSignedForAws } from "../support/aws.ts";
import { makeCertificate } from "../support/certificates.ts";
import { sharedSetUp } from "../support/cleanup.ts";
import { listen } from "../support/egress.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubRequest, githubSource } from "../support/github.ts";
import { startReceiver } from "../support/receiver.ts";
import { isSignedWith, times } from "../support/scene.ts";

const BASIC = { type: "basic", username: "hookhold", password: "pässword:with-colon" };
const CLIENT_SECRET = "client-secret-4711";

const shared = sharedSetUp(async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway({}, { clock });
  const authority = makeCertificate("Authority", "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign");
  const server = makeCertificate("Server", "subjectAltName=IP:127.0.0.1", authority);
  const [one, two] = ["one", "two"].map((name) => makeCertificate(name, "extendedKeyUsage=clientAuth", authority));
  const google = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { gateway, api: gateway.api, clock, ca: authority.cert, server, one, two, google };
});

async function addRoute(url: string, settings: object = {}, api = shared().api) {
  const source = await githubSource(api);
  const destination = await source.addDestination(url, { timeoutMs: 30_000, retryScheduleSeconds: [], ...settings });
  const path = `/destinations/${destination.id}`;
  const attempted = async (eventId: string) => {
    const { data } = await api.until(`/deliveries?eventId=${eventId}`, (page) => page.data[0]?.attemptCount > 0);
    return api.get(`/deliveries/${data[0].id}`);
  };
  let open: any;
  return {
    source,
    destination,
    path,
    attempted,
    attempt: async (headers: object = {}) => attempted(await source.send({}, { headers })),
    /** Sends through a source that has no verifier. */
    async attemptUnsigned(headers: Record<string, string> = {}) {
      if (!open) {
        open = await api.post("/sources", { name: crypto.randomUUID() });
        await api.post("/routes", { sourceId: open.id, destinationId: destination.id });
      }
      return attempted((await send(open.ingestUrl, { body: { id: crypto.randomUUID() }, headers })).body.id);
    },
  };
}

async function startTokenServer() {
  const server = await startReceiver((_request, response) => {
    return void response.end(JSON.stringify({ access_token: `token-${server.requests.length}`, expires_in: "3600" }));
  });
  return { server, auth: { type: "oauth2", tokenUrl: server.url, clientId: "id", clientSecret: CLIENT_SECRET } };
}

/** Notes the name in each request's client certificate. */
async function startTlsServer(options: object = {}, body = "") {
  const { ca, server: identity } = shared();
  const clients: (string | undefined)[] = [];
  const server = createServer(
    { ...identity, ca, requestCert: true, rejectUnauthorized: false, ...options },
    (request, response) => {
      clients.push((request.socket as TLSSocket).getPeerCertificate().subject?.CN as string);
      response.end(body);
    },
  );
  return { url: `https://127.0.0.1:${(await listen(server)).port}/hook`, clients };
}

function serviceAccountKey(token_uri: string) {
  const private_key = shared().google.privateKey.export({ type: "pkcs8", format: "pem" });
  return {
    type: "service_account",
    client_email: "hookhold@example.com",
    private_key_id: "k1",
    private_key,
    token_uri,
  };
}

test("credentials go only with signed events, and a sender can never supply them", async () => {
  const { api } = shared();
  const expected = `Basic ${Buffer.from("hookhold:pässword:with-colon").toString("base64")}`;
  const receiver = await startReceiver(({ headers }, response) => {
    return void response.writeHead(headers.authorization === expected ? 200 : 401).end(`got ${headers.authorization}`);
  });
  const route = await addRoute(receiver.url, { auth: BASIC, captureResponseBody: true });
  const signed = await route.attempt({ authorization: "Bearer from-the-sender" });
  expect(signed).toMatchObject({ status: "delivered", attempts: [{ responseBody: "got ••••••" }] });

  const unsigned = await route.attemptUnsigned({ authorization: "Bearer x", "x-serverless-authorization": "Bearer x" });
  expect(unsigned.lastError).toMatch(/401.*unsigned.*headersOnUnsigned/);
  expect(Object.keys(receiver.requests[1].headers).filter((name) => name.endsWith("authorization"))).toEqual([]);
  expect((await api.post(`${route.path}/test`)).warnings).toEqual([expect.stringContaining("or credentials")]);

  await api.patch(route.path, { headersOnUnsigned: true });
  expect(await route.attemptUnsigned()).toMatchObject({ status: "delivered" });
});

test("the destination's own header is sent beside auth, though a sender's of that name is not", async () => {
  const receiver = await startReceiver();
  const route = await addRoute(receiver.url, { auth: BASIC, headers: { "X-Serverless-Authorization": "own" } });
  await route.attempt({ "X-Serverless-Authorization": "sender's" });
  await route.attemptUnsigned({ "X-Serverless-Authorization": "sender's" });
  expect(receiver.requests.map(({ headers }) => headers["x-serverless-authorization"])).toEqual(["own", undefined]);
});

test("a third party gets the chosen method, and of the sender's headers only the body's type", async () => {
  const receiver = await startReceiver((_request, response) => (response.req.method === "PUT" ? 200 : 405));
  const route = await addRoute(receiver.url, { method: "PUT", forwardHeaders: false, headers: { "x-key": "k" } });
  expect(await route.attempt({ "x-tenant": "acme", "user-agent": "GitHub" })).toMatchObject({ status: "delivered" });
  const [request] = receiver.requests;
  const names = Object.keys(request.headers).filter((name) => !/^(webhook|x-relay)-/.test(name));
  expect(names.sort()).toEqual(["connection", "content-length", "content-type", "host", "user-agent", "x-key"]);
  expect(request.headers["user-agent"]).toMatch(/^Hookhold/i);
  expect(isSignedWith(request, route.destination.signingSecret)).toBe(true);
});

test("a token is shared until it nears expiry, but never with another destination", async () => {
  const { clock } = shared();
  const [{ server, auth }, receiver] = [await startTokenServer(), await startReceiver()];
  const route = await addRoute(receiver.url, { auth: { ...auth, scope: "a b", audience: "https://api.example.com" } });
  await Promise.all(times(5, () => route.attempt()));
  clock.advance(3500_000);
  await route.attempt();
  expect(server.requests.map(({ text }) => text)).toEqual([
    "grant_type=client_credentials&scope=a+b&audience=https%3A%2F%2Fapi.example.com",
  ]);
  await (await addRoute(receiver.url, { auth })).attempt();
  clock.advance(50_000);
  await route.attempt();
  expect(receiver.requests.map(({ headers }) => headers.authorization)).toEqual(
    [1, 1, 1, 1, 1, 1, 2, 3].map((n) => `Bearer token-${n}`),
  );
});

test("a 401 fetches a new token once, within the attempt", async () => {
  const { server, auth } = await startTokenServer();
  const receiver = await startReceiver(({ headers }) => (headers.authorization === "Bearer token-2" ? 200 : 401));
  const route = await addRoute(receiver.url, { auth });
  expect(await route.attempt()).toMatchObject({ status: "delivered", attemptCount: 1 });
  receiver.respond = () => 401;
  expect((await route.attempt()).lastError).toBe("the receiver answered 401: it does not accept the credentials");
  expect([server.requests.length, receiver.requests.length]).toEqual([3, 4]);
});

test("a token failure names its cause, quotes nothing, and sends nothing", async () => {
  const [{ server, auth }, receiver] = [await startTokenServer(), await startReceiver()];
  const { attempt } = await addRoute(receiver.url, { auth });
  for (const [status, body, cause] of [
    [401, { error: "invalid_client", error_description: CLIENT_SECRET }, "the client secret is wrong"],
    [400, { error: CLIENT_SECRET }, "the token endpoint answered 400"],
    [200, "<html>", "no usable access_token"],
    [200, { access_token: "a\r\nx-evil: 1" }, "no usable access_token"],
    [307, "", "redirects are not followed"],
  ] as const) {
    server.respond = (_request, response) =>
      void response.writeHead(status, { location: receiver.url }).end(JSON.stringify(body));
    const delivery = await attempt();
    expect(delivery.attempts).toMatchObject([{ statusCode: null, error: expect.stringContaining(cause) }]);
    expect(JSON.stringify(delivery)).not.toContain(CLIENT_SECRET);
  }
  expect(receiver.requests).toEqual([]);
});

test("a service account's signed JWT is exchanged for an ID token", async () => {
  const idToken = `e30.${Buffer.from('{"iat":1000,"exp":4600}').toString("base64url")}.c2ln`;
  const google = await startReceiver((_request, response) => void response.end(JSON.stringify({ id_token: idToken })));
  const receiver = await startReceiver();
  const { attempt } = await addRoute(receiver.url, {
    auth: { type: "gcp_id_token", serviceAccountKey: JSON.stringify(serviceAccountKey(google.url), null, 2) },
  });
  await attempt();
  const form = new URLSearchParams(google.requests[0].text);
  expect(form.get("grant_type")).toBe("urn:ietf:params:oauth:grant-type:jwt-bearer");
  const currentDate = new Date(shared().clock.now());
  expect(await jwtVerify(form.get("assertion") as string, shared().google.publicKey, { currentDate })).toMatchObject({
    protectedHeader: { alg: "RS256", kid: "k1" },
    payload: { iss: "hookhold@example.com", aud: google.url, target_audience: new URL(receiver.url).origin },
  });
  shared().clock.advance(3000_000);
  await attempt();
  expect(receiver.requests.map(({ headers }) => headers.authorization)).toEqual(times(2, () => `Bearer ${idToken}`));
  expect(google.requests).toHaveLength(1);
});

test("AWS's own signer agrees with each signature, and no sender gets an x-amz header signed", async () => {
  const auth = { ...AWS_AUTH, sessionToken: "a-session-token" };
  const receiver = await startReceiver(async (request) =>
    (await isSignedForAws({ ...request, method: "PATCH" }, "execute-api", auth)) ? 200 : 403,
  );
  const settings = { auth: { ...auth, service: "execute-api" }, method: "PATCH", appendPath: true };
  const { source, attempted } = await addRoute(`${receiver.url}?z=1`, settings);
  const headers = { "x-amz-target": "Admin.Delete", "x-amz-date": "0", "x-amz-sns-topic-arn": "arn" };
  for (const suffix of ["", "/a%20b/caf%C3%A9/(x)*", "?b=2&a=x%20y&a=1&flag&e=%E2%82%AC", "/a%2Fb?id[]=a%40b"]) {
    const { body } = await send(source.ingestUrl + suffix, githubRequest({}, { headers }));
    expect(await attempted(body.id), suffix).toMatchObject({ status: "delivered" });
  }
  expect(receiver.requests[3].url).toMatch(/\/a%2Fb\?z=1&id%5B%5D=a%40b$/);
  expect(receiver.requests[0].headers).toMatchObject({
    "x-amz-security-token": auth.sessionToken,
    "x-amz-sns-topic-arn": "arn",
  });
  expect(receiver.requests[0].headers).not.toHaveProperty("x-amz-target");
});

test.each(["TLSv1.2", "TLSv1.3"])(
  "under %s, each connection shows only its own client certificate",
  async (maxVersion) => {
    const { ca, one, two } = shared();
    const { url, clients } = await startTlsServer({ maxVersion });
    const routes = [
      await addRoute(url, { tls: { ca, ...one } }),
      await addRoute(url, { tls: { ca, ...two } }),
      await addRoute(url, { tls: { ca } }),
    ];
    for (const route of [...routes, ...routes]) await route.attempt();
    await routes[0].attemptUnsigned();
    expect(clients).toEqual(["one", "two", undefined, "one", "two", undefined, undefined]);
    expect((await (await addRoute(url)).attempt()).lastError).toContain("not signed by a trusted authority");

    const strict = await startTlsServer({ maxVersion, rejectUnauthorized: true });
    expect((await (await addRoute(strict.url, { tls: { ca } })).attempt()).lastError).toMatch(
      /wants? a client certificate/,
    );
  },
);

test("a token endpoint on another origin is trusted through ca, and sees no client certificate", async () => {
  const { ca, one } = shared();
  const [issuer, receiver] = [await startTlsServer({}, '{"access_token":"t"}'), await startTlsServer()];
  const auth = { type: "oauth2", tokenUrl: issuer.url, clientId: "id", clientSecret: CLIENT_SECRET };
  await (await addRoute(receiver.url, { auth, tls: { ca, ...one } })).attempt();
  expect([issuer.clients, receiver.clients]).toEqual([[undefined], ["one"]]);
});

test("no token request gets past the egress guard", async () => {
  const dialled: string[] = [];
  const dial = async (address: string) => {
    dialled.push(address);
    throw Object.assign(new Error("This dialler opens no socket."), { code: "ECONNREFUSED" });
  };
  const resolve = async (host: string) => [host.startsWith("inside") ? "10.0.0.7" : "93.184.216.34"];
  const { api } = await startTestGateway({ egressAllow: "" }, { dial, resolve });
  const url = "https://receiver.example.com/hook";
  for (const authWith of [
    (tokenUrl: string) => ({ type: "oauth2", tokenUrl, clientId: "id", clientSecret: CLIENT_SECRET }),
    (tokenUrl: string) => ({ type: "gcp_id_token", serviceAccountKey: serviceAccountKey(tokenUrl) }),
  ]) {
    await expect(addRoute(url, { auth: authWith("https://10.0.0.7/token") }, api)).rejects.toThrow("egress_policy");
    const rebound = await addRoute(url, { auth: authWith("https://inside.example.com/token") }, api);
    expect(await rebound.attempt()).toMatchObject({
      status: "blocked",
      lastError: expect.stringContaining("private address"),
    });
    expect(dialled).toEqual([]);

    const allowed = await addRoute(url, { auth: authWith("https://login.example.com/token") }, api);
    expect((await allowed.attempt()).lastError).toContain("login.example.com:443: the connection was refused");
    expect(dialled.splice(0)).toEqual(["93.184.216.34"]);
  }
});

test("the test sends one marked sample, even while paused, and leaves no trace in the backlog", async () => {
  const { api } = shared();
  const receiver = await startReceiver();
  const { path, destination } = await addRoute(receiver.url, { paused: true });
  const result = await api.post(`${path}/test`);
  expect(result).toMatchObject({ delivered: true, outcome: "delivered", statusCode: 200, error: null, warnings: [] });
  const [request] = receiver.requests;
  expect(request.headers).toMatchObject({ "x-relay-test": "true", "webhook-id": result.webhookId });
  expect(JSON.parse(request.text)).toMatchObject({ type: "hookhold.test", test: true });
  expect(isSignedWith(request, destination.signingSecret)).toBe(true);

  receiver.respond = () => 500;
  expect(await api.post(`${path}/test`)).toMatchObject({ delivered: false, outcome: "failed", statusCode: 500 });
  expect(await api.get(path)).toMatchObject({ lastError: null, backlog: { queued: 0, retrying: 0 } });
});
