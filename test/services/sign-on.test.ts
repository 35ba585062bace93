// The checks of a callback, against a real OpenID provider. test/browser/sign-on.test.ts covers what people see.
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { beforeEach, expect, test, vi } from "vitest";
import { EgressClient } from "../../src/egress/index.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/runtime/time.ts";
import { send } from "../support/api.ts";
import { onCleanup, sharedSetUp } from "../support/cleanup.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { startIssuer, verified } from "../support/issuer.ts";
import { spawnCli } from "../support/process.ts";
import { signIn } from "../support/sign-in.ts";
import { tempDir } from "../support/temp-dir.ts";

const scene = sharedSetUp(async () => {
  const clock = new FakeClock();
  const issuer = await startIssuer();
  const gateway = await startTestGateway({ ...issuer.settings, trustedProxies: "127.0.0.1" }, { clock });
  issuer.register(gateway.url);
  await gateway.api.post("/members", { email: "dev@example.com", role: "viewer" });
  /** Begins a flow and visits the issuer, with some of the request's parameters replaced. */
  const visit = async (changes: Record<string, string> = {}) => {
    const { url, flow } = (await send(`${gateway.url}/v1/sign-in/flows`)).body;
    const asked = new URL(url);
    for (const [name, value] of Object.entries(changes)) asked.searchParams.set(name, value);
    return { flow, callback: await issuer.visit(asked.href) };
  };
  return { clock, issuer, gateway, visit, finish: (credential: object) => signIn(gateway.url, credential) };
});

beforeEach(() => {
  Object.assign(scene().issuer, { visitor: verified("dev@example.com"), tamper: (idToken: string) => idToken });
});

async function expectRefused(credential: object, detail: string) {
  const { body, cookie } = await scene().finish(credential);
  expect([body, cookie]).toMatchObject([{ status: 401, detail: expect.stringContaining(detail) }, ""]);
}

test("a callback works once, and only with its own flow, nonce and code verifier", async () => {
  const { visit, finish } = scene();
  const [one, other] = [await visit(), await visit()];
  await expectRefused({ flow: other.flow, callback: one.callback }, "not started in this browser tab");
  const injected = new URLSearchParams(other.callback);
  injected.set("code", new URLSearchParams((await visit()).callback).get("code") as string);
  await expectRefused({ flow: other.flow, callback: `${injected}` }, "invalid_grant");
  await expectRefused(await visit({ nonce: "another" }), "nonce");
  await expectRefused({ ...other, callback: other.callback.replace(/iss=[^&]*/, "iss=https://example.com") }, "iss");

  expect((await finish(one)).status).toBe(201);
  await expectRefused(one, "invalid_grant");
});

test("an ID token that was changed after it was signed is refused", async () => {
  const { issuer, visit } = scene();
  issuer.visitor = verified("stranger@example.com");
  issuer.tamper = (idToken) => {
    const [header, payload = "", signature] = idToken.split(".");
    const claims = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), ...verified("dev@example.com") };
    return [header, Buffer.from(JSON.stringify(claims)).toString("base64url"), signature].join(".");
  };
  await expectRefused(await visit(), "signature");
});

test("a flow lasts 15 minutes, and a sign-in 12 hours", async () => {
  const { clock, visit, finish } = scene();
  const slow = await visit();
  const { request } = await finish(await visit());
  clock.step(16 * MINUTE_MS);
  await expectRefused(slow, "15 minutes");
  expect((await request("GET", "/whoami")).status).toBe(200);
  clock.step(12 * HOUR_MS);
  expect((await request("GET", "/whoami")).status).toBe(401);
});

test("a login code works once, with its verifier, in the workspace that it was made in", async () => {
  const { gateway, visit, finish } = scene();
  await gateway.api.post("/workspaces", { name: "acme" });
  await gateway
    .as(gateway.settings.adminKey as string, "acme")
    .post("/members", { email: "dev@example.com", role: "admin" });
  const { request } = await finish(await visit());
  expect((await request("GET", "/whoami")).body.memberOf).toMatchObject([{ name: "default" }, { name: "acme" }]);

  const { code } = (await request("POST", "/sign-in/codes", { challenge: hash("sha256", "right", "base64url") })).body;
  const redeem = (verifier: string) =>
    send(`${gateway.url}/v1/sign-in/keys`, { body: { code, verifier, device: "a" } });
  expect((await redeem("wrong")).status).toBe(401);
  expect((await finish({ token: code })).status).toBe(401);
  const { key } = (await redeem("right")).body;
  expect((await redeem("right")).status).toBe(401);
  expect(await gateway.as(key).get("/whoami")).toMatchObject({ role: "viewer", memberOf: [{ name: "default" }] });
  expect((await gateway.as(key, "acme").request("GET", "/whoami")).status).toBe(404);
});

test("a server that names another's dashboard gets neither the login code nor the key", async () => {
  const { gateway, visit, finish } = scene();
  const asked: string[] = [];
  const impostor = createServer((request, response) => {
    asked.push(`${request.method} ${request.url}`);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ signOn: { dashboardUrl: gateway.url } }));
  });
  await once(impostor.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => void impostor.close().closeAllConnections());
  const laptop = { cwd: tempDir(), env: { XDG_CONFIG_HOME: tempDir() } };
  const login = spawnCli(["login", `http://127.0.0.1:${(impostor.address() as AddressInfo).port}`], laptop);
  await expect.poll(() => login.output.stderr).toMatch(/http\S+\n/);
  const link = new URL(/http\S+/.exec(login.output.stderr)?.[0] as string);
  const { port, state, challenge } = Object.fromEntries(link.searchParams);

  const { request } = await finish(await visit());
  const { code } = (await request("POST", "/sign-in/codes", { challenge })).body;
  await send(`http://127.0.0.1:${port}/?state=${state}&code=${code}`, { method: "GET" });
  expect(await login.exited).toMatchObject({ code: 0, stdout: expect.stringContaining(`to ${gateway.url} as`) });
  expect(asked).toEqual(["GET /v1/sign-in"]);
});

test("one address's callbacks leave room for other people's", async () => {
  const { gateway, visit, finish } = scene();
  const [strangers, members] = [await visit(), await visit()];
  const releases: (() => void)[] = [];
  const requests = vi
    .spyOn(EgressClient.prototype, "send")
    .mockImplementation(() => new Promise((_resolve, reject) => releases.push(() => reject(new Error("released")))));
  onCleanup(() => requests.mockRestore());
  let refusedCount = 0;
  const flood = Array.from({ length: 32 }, () =>
    signIn(gateway.url, strangers, { "x-forwarded-for": "203.0.113.7" }).then(() => refusedCount++),
  );
  await expect.poll(() => [releases.length, refusedCount]).toEqual([8, 24]);
  requests.mockRestore();
  expect((await finish(members)).status).toBe(201);
  for (const release of releases) release();
  await Promise.all(flood);
});

test("a wrong client secret or issuer is named as the cause, and no secret is logged", async () => {
  const { gateway, issuer, visit, finish } = scene();
  await gateway.restart({ oidcClientSecret: "a wrong secret" });
  expect((await finish(await visit())).body.detail).toContain("HOOKHOLD_OIDC_CLIENT_SECRET");
  await gateway.restart({ oidcIssuer: `${issuer.url}/realms/other` });
  expect((await send(`${gateway.url}/v1/sign-in/flows`)).body.detail).toContain("HOOKHOLD_OIDC_ISSUER");
  expect(gateway.logs.join()).not.toMatch(/a wrong secret|odd\/characters/);
});
