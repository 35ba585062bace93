// What members may do once they are in. test/browser/sign-on.test.ts covers how they get in.
import { expect, test, vi } from "vitest";
import { readConfig } from "../../src/config/config.ts";
import { DAY_MS } from "../../src/runtime/time.ts";
import { send } from "../support/api.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { addMember, personalKeyFor, SIGN_ON } from "../support/members.ts";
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

test("an issuer that the egress policy forbids is not dialled, and the error names the entry that allows it", async () => {
  const dial = vi.fn();
  const { url, api } = await startTestGateway({ ...SIGN_ON, egressAllow: "app" }, { dial });
  const { body } = await send(`${url}/v1/sign-in/flows`);
  expect(body).toMatchObject({ code: "issuer_unavailable", detail: expect.stringContaining("add 127.0.0.1:1 to") });
  expect(dial).not.toHaveBeenCalled();
  expect((await api.get("/whoami")).name).toBe("admin");
});

test.each([
  [{ oidcIssuer: "https://accounts.google.com" }, "also needs HOOKHOLD_OIDC_CLIENT_ID and HOOKHOLD_OIDC_CLIENT_SECRET"],
  [{ ...SIGN_ON, oidcIssuer: "accounts.google.com" }, "expected an https:// URL"],
  [{ ...SIGN_ON, oidcIssuer: "http://keycloak:8080/realms/main" }, "Only loopback may use http://"],
  [{ ...SIGN_ON, oidcIssuer: "https://login.microsoftonline.com/common/v2.0" }, "speaks for every tenant"],
])("the settings %j are refused", (settings, message) => {
  expect(() => readConfig(settings, {})).toThrow(message);
});
