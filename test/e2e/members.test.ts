// What members may do once they are in. test/browser/sign-on.test.ts covers how they get in.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test, vi } from "vitest";
import { readConfig } from "../../src/config/config.ts";
import { DAY_MS } from "../../src/runtime/time.ts";
import { send } from "../support/api.ts";
import { onCleanup } from "../support/cleanup.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { addMember, personalKeyFor, SIGN_ON } from "../support/members.ts";
import { startReceiver } from "../support/receiver.ts";
import { signIn } from "../support/sign-in.ts";

test("a member's open long poll ends when they lose the source, the role or their membership", async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway(SIGN_ON, { clock });
  const { api } = gateway;
  await api.post("/sources", { name: "other" });
  const timers = vi.spyOn(clock, "after");
  for (const [method, body, status] of [
    ["PATCH", { sources: ["other"] }, 403],
    ["PATCH", { role: "viewer" }, 403],
    ["DELETE", undefined, 401],
  ] as const) {
    const member = await addMember(gateway, "developer", ["starter"]);
    timers.mockClear();
    const waiting = member.api.request("GET", "/sources/starter/listeners/wait?name=a&developer=a&waitSeconds=47");
    await expect.poll(() => timers.mock.calls.map(([delayMs]) => delayMs)).toContain(47_000);
    expect((await api.request(method, `/members/${member.email.toUpperCase()}`, body)).status).toBe(200);
    expect((await waiting).status).toBe(status);
  }
  expect((await api.get("/keys")).data).toHaveLength(2);
});

test("an admin who is demoted during an export gets the remaining credentials masked", async () => {
  const gateway = await startTestGateway(SIGN_ON);
  const { api, services } = gateway;
  const verifier = { provider: "token", query: "key", secrets: ["static-token"] };
  const { ingestUrl } = await api.post("/sources", { name: "guarded", verifier });
  for (const n of [1, 2])
    await api.admitted((await send(`${ingestUrl}?key=static-token`, { body: { n, token: "static-token" } })).body.id);
  const admin = await addMember(gateway, "admin");
  const run = services.bodies.run.bind(services.bodies);
  vi.spyOn(services.bodies, "run").mockImplementationOnce(async (...args) => {
    await api.patch(`/members/${admin.id}`, { role: "viewer" });
    return run(...args);
  });
  const lines = (await admin.api.request("GET", "/events/export")).text.trim().split("\n");
  expect(lines.map((line) => JSON.parse(JSON.parse(line).body).token)).toEqual(["static-token", "••••••"]);
});

test("a member is bound to their first account, and the audit log names them", async () => {
  const gateway = await startTestGateway(SIGN_ON);
  const { api, as } = gateway;
  const email = "dev@example.com";
  await api.post("/members", { email: " Dev@Example.com ", role: "admin" });
  expect((await api.request("POST", "/members", { email, role: "viewer" })).body).toMatchObject({ code: "name_taken" });
  const racing = await Promise.allSettled(["1", "2"].map((subject) => personalKeyFor(gateway, { email, subject })));
  expect(racing.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  await expect(personalKeyFor(gateway, { email, subject: "2" })).rejects.toThrow("a different account");
  expect(await api.get(`/members/${email}`)).toMatchObject({ subject: "1", lastSignInAt: expect.any(String) });

  const renamed = as(await personalKeyFor(gateway, { email: "renamed@example.com", subject: "1" }));
  const { expiresAt } = await renamed.get("/whoami");
  const made = await renamed.post("/keys", { name: "ci", scopes: ["write"] });
  expect(made).toMatchObject({ expiresAt, createdBy: { kind: "member", name: "renamed@example.com" } });
  const actionsOf = async (actor: string) => (await api.get(`/audit?actor=${actor}`)).data.map(({ action }) => action);
  expect(await actionsOf(email)).toEqual(["keys.create", "members.signIn", "members.bind"]);
  expect(await actionsOf("renamed@example.com")).toEqual(["keys.create", "keys.create", "members.signIn"]);

  await api.delete(`/members/${email}`);
  await api.post("/members", { email: "renamed@example.com", role: "admin" });
  expect((await renamed.request("GET", "/whoami")).status).toBe(401);
  expect((await api.get("/keys")).data).toMatchObject([{ name: "ci" }]);
  expect(await api.get("/audit/verify")).toMatchObject({ intact: true });
});

test("the highest group decides, a member by address overrides groups, and leaving a group ends its keys", async () => {
  const gateway = await startTestGateway(SIGN_ON);
  const { api, as } = gateway;
  const [a, b] = [await api.post("/sources", { name: "a" }), await api.post("/sources", { name: "b" })];
  await api.post("/members", { group: "all", role: "viewer" });
  await api.post("/members", { group: "/eng/a", role: "developer", sources: ["a"] });
  await api.post("/members", { group: "/eng/b", role: "developer", sources: ["b"] });
  const visitor = { email: "dev@example.com", groups: ["all", "/eng/a", "/eng/b"] };
  const laptop = as(await personalKeyFor(gateway, visitor));
  expect(await laptop.get("/whoami")).toMatchObject({ role: "developer", sources: [a.id, b.id] });
  // A group is no address, and an address is no group.
  await expect(personalKeyFor(gateway, { email: "all", groups: ["ALL"] })).rejects.toThrow("not a member");

  await api.post("/members", { email: visitor.email, role: "viewer", sources: ["a"] });
  expect(await laptop.get("/whoami")).toMatchObject({ role: "viewer", sources: [a.id] });
  // The address may be someone else's by now, so it gives no more than the groups until a sign-in binds it.
  await api.patch(`/members/${visitor.email}`, { role: "admin", sources: null });
  expect(await laptop.get("/whoami")).toMatchObject({ role: "developer", sources: [a.id, b.id] });
  await api.patch(`/members/${visitor.email}`, { role: "viewer", sources: ["starter"] });
  expect((await laptop.request("GET", "/whoami")).status).toBe(401);
  await personalKeyFor(gateway, visitor);
  expect(await laptop.get("/whoami")).toMatchObject({ role: "viewer" });
  await api.delete(`/members/${visitor.email}`);

  await expect(personalKeyFor(gateway, { ...visitor, groups: [] })).rejects.toThrow("not a member");
  expect((await laptop.request("GET", "/whoami")).status).toBe(401);
});

test("a personal key keeps its person's triggers and secrets, cannot renew itself, and ends with the issuer", async () => {
  const clock = new FakeClock();
  const gateway = await startTestGateway(SIGN_ON, { clock });
  const { email, key, api: first } = await addMember(gateway, "developer");
  const colleague = (await addMember(gateway, "developer")).api;
  const secretOf = async (api: typeof first) =>
    (await api.post("/sources/starter/listeners", { name: "a", developer: "a" })).signing.signingSecret;
  const secret = await secretOf(first);
  expect(await secretOf(colleague)).not.toBe(secret);
  await first.post("/triggers", { sourceId: "starter", name: "agent" });
  expect((await colleague.request("DELETE", "/triggers/agent")).status).toBe(403);
  expect((await colleague.request("DELETE", `/keys/${(await first.get("/whoami")).keyId}`)).status).toBe(403);
  const dashboard = await signIn(gateway.url, { key });
  expect((await dashboard.request("POST", "/sign-in/codes", { challenge: "c".repeat(43) })).status).toBe(403);

  clock.step(7 * DAY_MS);
  expect((await first.request("GET", "/whoami")).status).toBe(401);
  const second = gateway.as(await personalKeyFor(gateway, { email }));
  expect(await secretOf(second)).toBe(secret);
  await second.delete("/triggers/agent");
  expect((await second.get("/keys")).data).toMatchObject([
    { name: `${email} on a laptop`, scopes: ["read", "consume"] },
  ]);

  await gateway.restart({ oidcIssuer: "http://127.0.0.1:2" });
  expect((await second.request("GET", "/whoami")).status).toBe(401);
});

test("a private issuer needs no allow entry, and stays closed to destinations and its metadata's other ports", async () => {
  const [issuer, other] = [createServer(), await startReceiver()];
  await once(issuer.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => void issuer.close().closeAllConnections());
  const oidcIssuer = `http://127.0.0.1:${(issuer.address() as AddressInfo).port}`;
  const metadata = { issuer: oidcIssuer, authorization_endpoint: `${oidcIssuer}/auth`, token_endpoint: other.url };
  issuer.on("request", (_request, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify(metadata)),
  );
  const { url, api } = await startTestGateway({ ...SIGN_ON, oidcIssuer, egressAllow: "app" });

  const begun = await send(`${url}/v1/sign-in/flows`);
  expect(begun.status, begun.text).toBe(201);
  const refused = await api.request("POST", "/sources/starter/destinations", { name: "sso", url: oidcIssuer });
  expect([refused.status, refused.text]).toEqual([422, expect.stringContaining("HOOKHOLD_EGRESS_ALLOW")]);
  const callback = `code=a&state=${new URL(begun.body.url).searchParams.get("state")}`;
  const { body } = await signIn(url, { flow: begun.body.flow, callback });
  expect(body).toMatchObject({ code: "issuer_unavailable", detail: expect.stringContaining(`:${other.port} to`) });
  expect(other.requests).toEqual([]);
});

test.each([
  [{ oidcIssuer: "https://accounts.google.com" }, "also needs HOOKHOLD_OIDC_CLIENT_ID and HOOKHOLD_OIDC_CLIENT_SECRET"],
  [{ ...SIGN_ON, oidcIssuer: "accounts.google.com" }, "expected an https:// URL"],
  [{ ...SIGN_ON, oidcIssuer: "http://keycloak:8080/realms/main" }, "Only loopback may use http://"],
  [{ ...SIGN_ON, oidcIssuer: "https://login.microsoftonline.com/common/v2.0" }, "speaks for every tenant"],
  [{ ...SIGN_ON, oidcIssuer: "https://169.254.0.1" }, "link-local or metadata"],
])("the settings %j are refused", (settings, message) => {
  expect(() => readConfig(settings, {})).toThrow(message);
});
