import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { type Account, startIssuer, verified } from "../support/issuer.ts";
import { runCli, spawnCli } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY } from "../support/settings.ts";
import { tempDir } from "../support/temp-dir.ts";
import { expectAccessible, loaded, newTab, picture, sees, signedInTab, test, WIDTHS } from "./browser.ts";

const CONTINUE = "Continue with 127.0.0.1";

async function start() {
  const issuer = await startIssuer();
  const gateway = await startTestGateway(issuer.settings);
  issuer.register(gateway.url);
  /** A new browser that opens `address`, and goes through the issuer as `visitor`. */
  const signOn = async (visitor: Account | undefined, address = gateway.url) => {
    issuer.visitor = visitor;
    const tab = await newTab();
    await tab.page.goto(address);
    await tab.click(CONTINUE);
    return tab;
  };
  return { issuer, gateway, api: gateway.api, url: gateway.url, signOn };
}

test("an admin adds a member, who signs in, is named in the audit log, and is signed out on removal", async () => {
  const { api, url, signOn } = await start();
  await githubSource(api);
  await api.post("/members", { group: "engineering", role: "developer", sources: ["github"] });
  const admin = await signedInTab(url, api, "/settings/members");
  await admin.click("Add member");
  await admin.dialog.getByLabel("Email address").fill("Lead@Example.com");
  await admin.dialog.getByLabel("Role").selectOption("operator");
  await admin.dialog.getByLabel("Sources").selectOption("some");
  await admin.dialog.getByLabel("github").check();
  await picture(admin.page, "add-member");
  await expectAccessible(admin.page);
  await admin.click("Add member");
  const row = admin.page.getByRole("row", { name: /lead@example.com/ });
  await sees(row, "github");

  const member = await signOn(verified("lead@example.com"), `${url}/events?outcome=duplicate`);
  await sees(member.page, "lead@example.com (operator)");
  expect(member.page.url()).toMatch(/\/w\/[\w-]+\/events\?outcome=duplicate$/);

  await row.getByRole("button", { name: "Edit" }).click();
  await admin.dialog.getByLabel("Role").selectOption("admin");
  await admin.click("Save");
  await sees(row, "All");
  await picture(admin.page, "members");
  await member.page.goto(`${url}/settings/keys`);
  await member.click("Create key");
  await member.dialog.getByLabel("Name").fill("contractor");
  await member.dialog.getByLabel("Sources").selectOption("some");
  await member.dialog.getByLabel("github").check();
  await member.dialog.getByLabel("Expires").selectOption("30");
  await picture(member.page, "create-key");
  await member.click("Create key");
  await member.click("I have saved it");
  await sees(member.page.getByRole("row", { name: /contractor/ }), /^in (29|30) days$/);
  await picture(member.page, "keys");
  await member.page.getByRole("tab", { name: "Audit log" }).click();
  await sees(member.page.getByRole("button"), "member lead@example.com");
  await picture(member.page, "audit-of-member");

  await admin.page.setViewportSize(WIDTHS[1]?.viewport as never);
  await picture(admin.page, "members-phone");
  await row.getByRole("button", { name: "Remove" }).click();
  await admin.click("Remove");
  await sees(member.page, "because the member was removed");
  await member.click(CONTINUE);
  await sees(member.page, "lead@example.com is not a member");
  expect(member.refusals()).toEqual([401, 403]);
});

test("a member by group is offered what the role may do, for their own sources", async () => {
  const { api, url, signOn } = await start();
  const receiver = await startReceiver(() => 500);
  const [source, other] = [await githubSource(api), await githubSource(api, { name: "payments" })];
  const destination = await source.addDestination(receiver.url, { retryScheduleSeconds: [] });
  await api.post("/routes", { sourceId: other.id, destinationId: destination.id });
  const dead = await source.send({});
  await api.delivery(dead, "dead");
  await api.delivery(await other.send({}), "dead");
  await api.post("/triggers", { sourceId: source.id });
  await api.post("/members", { group: "on-call", role: "developer", sources: [source.id] });
  const { page } = await signOn(verified("dev@example.com", { groups: ["staff", "on-call"] }));
  await sees(page, "dev@example.com (developer)");

  const settings = ["keys", "members", "triggers", "usage", "audit"].map((tab) => `/settings/${tab}`);
  const details = [`/events/${dead}`, "/deliveries", `/sources/${source.id}`, `/destinations/${destination.id}`];
  const buttonsOn = async (paths: string[]) => {
    const buttons = new Set<string>();
    for (const path of paths) {
      await page.goto(url + path);
      await loaded(page);
      for (const button of await page.getByRole("main").getByRole("button").all())
        buttons.add((await button.getAttribute("aria-label")) ?? (await button.innerText()));
      expect(await page.content()).not.toContain("payments");
      await picture(page, `limited-${path.split("/")[path.startsWith("/settings") ? 2 : 1] || "overview"}`);
    }
    return [...buttons].filter((name) => !/^(Copy|Download|Export|admin$)/.test(name)).sort();
  };
  expect(await buttonsOn(["/", "/alerts", ...details, ...settings])).toEqual(["Create trigger"]);
  await api.patch("/members/on-call", { role: "operator" });
  expect(await buttonsOn(details)).toEqual([
    "Bulk cancel",
    "Bulk replay",
    "Cancel",
    "Pause",
    "Re-verify",
    "Replay",
    "Replay now",
  ]);
});

test("a stranger, an unverified address and a refusal by the issuer get a reason, and no sign-in", async () => {
  const { api, signOn } = await start();
  await api.post("/members", { email: "lead@example.com", role: "admin" });
  await api.post("/members", { group: "engineering", role: "viewer" });
  for (const [visitor, reason, status] of [
    [verified("stranger@example.com", { groups: ["sales"] }), "stranger@example.com is not a member", 403],
    [verified("lead@example.com", { email_verified: false }), "has not verified an email address for lead@", 403],
    [undefined, "The issuer refused the sign-in (access_denied)", 401],
  ] as const) {
    const { page, refusals } = await signOn(visitor);
    await sees(page, reason);
    expect(refusals()).toEqual([status]);
    expect((await page.context().cookies()).filter(({ name }) => name.startsWith("hookhold"))).toEqual([]);
    await picture(page, `sign-on-refused-${status}`);
  }
  expect(await api.get("/members/lead@example.com")).toMatchObject({ subject: null, lastSignInAt: null });
});

test("a replayed or forged callback signs nobody in, and no parameter sends the browser to another site", async () => {
  const { issuer, api, url } = await start();
  const elsewhere = await startReceiver();
  await api.post("/members", { email: "lead@example.com", role: "viewer" });
  issuer.visitor = verified("lead@example.com");
  const away = new URLSearchParams(["next", "returnTo", "redirect_uri"].map((name) => [name, elsewhere.url]));
  const member = await newTab();
  const returned = member.page.waitForRequest(/\/sign-in\/callback/);
  await member.page.goto(`${url}/sign-in?${away}`);
  await member.click(CONTINUE);
  const callback = (await returned).url();
  await sees(member.page, "lead@example.com (viewer)");
  expect(member.page.url()).toMatch(new RegExp(`^${url}/w/[\\w-]+/?$`));

  const { page, click, refusals } = await newTab();
  await page.goto(`${callback}&${away}`);
  await sees(page, "This sign-in was not started in this browser tab");
  // This tab has a flow of its own under way when it is sent to the other's callback.
  await page.route(`${issuer.url}/auth?*`, (route) => route.fulfill({ status: 303, headers: { location: callback } }));
  const refused = page.waitForResponse(
    (response) => response.request().method() === "POST" && response.url().endsWith("/v1/sign-in"),
  );
  await click(CONTINUE);
  expect((await refused).status()).toBe(401);
  await sees(page, "This sign-in was not started in this browser tab");
  expect(refusals()).toEqual([401]);

  await member.page.goto(`${url}/sign-in/terminal?challenge=${"c".repeat(43)}&port=1@127.0.0.1:${elsewhere.port}`);
  await sees(member.page, "This link is incomplete");
  expect(elsewhere.requests).toEqual([]);
});

test("while the issuer is down, sign-ins hold, new ones say why they fail, and the admin key works", async () => {
  const { issuer, gateway, api, url, signOn } = await start();
  await api.post("/members", { email: "lead@example.com", role: "viewer" });
  const member = await signOn(verified("lead@example.com"));
  await sees(member.page, "lead@example.com (viewer)");
  await member.page.goto("about:blank");
  issuer.stop();
  await gateway.restart();
  await member.page.goto(url);
  await sees(member.page, "lead@example.com (viewer)");

  const { page, click, refusals } = await signOn(verified("lead@example.com"));
  await sees(page, "Hookhold could not reach the issuer");
  expect(refusals()).toEqual([503]);
  await picture(page, "issuer-down");
  await expectAccessible(page);
  await page.getByLabel("API key").fill(ADMIN_KEY);
  await click("Sign in");
  await sees(page, "Key: admin");
});

test("hookhold login saves a personal key that other commands use, and logout revokes it", async () => {
  const { api, url, signOn } = await start();
  await api.post("/members", { email: "dev@example.com", role: "developer", sources: ["starter"] });
  const laptop = { cwd: tempDir(), env: { XDG_CONFIG_HOME: tempDir() } };
  const login = spawnCli(["login", url], laptop);
  await expect.poll(() => login.output.stderr).toMatch(/http\S+\n/);
  const { page, click } = await signOn(verified("dev@example.com"), /http\S+/.exec(login.output.stderr)?.[0]);
  await sees(page, "Confirm only if");
  await picture(page, "terminal");
  await expectAccessible(page);
  await click("Confirm");
  await sees(page, "go back to the terminal");
  expect(await login.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("dev@example.com, developer") });
  expect(statSync(join(laptop.env.XDG_CONFIG_HOME, "hookhold/logins.json")).mode & 0o777).toBe(0o600);

  expect((await runCli(["keys", "list"], laptop)).stdout).toMatch(/dev@example.com on .*read, consume +starter/);
  expect(await runCli(["sources", "create", "x"], laptop)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("needs the admin role, and yours is developer"),
  });
  const elsewhere = await startReceiver();
  await runCli(["sources", "list", "--server", `http://127.0.0.1:${elsewhere.port}`], laptop);
  expect(elsewhere.requests).toEqual([]);

  expect((await runCli(["logout"], laptop)).stdout).toContain("Signed out");
  expect((await api.get("/keys")).data).toEqual([]);
  expect((await runCli(["sources", "list", "--server", url], laptop)).code).toBe(4);
});
