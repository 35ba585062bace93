import { request } from "node:http";
import { expect } from "vitest";
import { signInLink } from "../../src/http/sign-in/link.ts";
import { send } from "../support/api.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { runCli } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY } from "../support/settings.ts";
import { expectAccessible, loaded, newTab, picture, sees, signedInTab, test } from "./browser.ts";

test("the link of hookhold open works once, in its workspace, and its token is in no address", async () => {
  const { url, api } = await startTestGateway();
  await api.post("/workspaces", { name: "acme" });
  const { stdout } = await runCli(["open", "--workspace", "acme"], {
    env: { HOOKHOLD_URL: url, HOOKHOLD_API_KEY: ADMIN_KEY },
  });
  const token = /token=(\w+)/.exec(stdout)?.[1] as string;

  const { page, click, refusals } = await newTab();
  const sent: string[] = [];
  page.on("request", (request) => sent.push(request.url().split("#")[0] + JSON.stringify(request.headers())));
  await page.goto(stdout.trim());
  await click(/^acme/);
  expect([page.url(), ...sent].join()).not.toContain(token);
  expect(await page.evaluate("document.cookie")).toBe("");
  await picture(page, "account-menu");
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();

  await page.goto(stdout.trim());
  await sees(page, "This link has expired, or has been used already.");
  expect(refusals()).toEqual([401]);
  await picture(page, "sign-in");
  await expectAccessible(page);
});

test("a read key sees no control that it cannot use, and is signed out when it is revoked", async () => {
  const { url, api } = await startTestGateway();
  const receiver = await startReceiver(() => 500);
  const source = await githubSource(api);
  const destination = await source.addDestination(receiver.url, { ordering: "fifo", retryScheduleSeconds: [] });
  const dead = await source.send({});
  await api.delivery(dead, "dead");
  const failed = await source.send({}, { secret: "wrong" });
  await api.post("/triggers", { sourceId: source.id });
  await api.post("/channels", { type: "slack", url: (await startReceiver()).url });
  const key = await api.post("/keys", { name: "support", scopes: ["read"] });

  const { page, click, refusals } = await newTab();
  await page.goto(url);
  await page.getByLabel("API key").fill("hh_mistyped");
  await click("Sign in");
  await sees(page, "The API key is not valid");
  expect(refusals()).toEqual([401]);
  await page.getByLabel("API key").fill(key.key);
  await click("Sign in");
  await sees(page, "Read-only key: support");

  const buttons = new Set<string>();
  const settings = ["keys", "members", "triggers", "usage", "workspaces", "audit"].map((tab) => `/settings/${tab}`);
  for (const path of [
    "/",
    "/start",
    `/events/${dead}`,
    `/events/${failed}`,
    "/deliveries",
    "/sources",
    `/sources/${source.id}`,
    "/destinations",
    `/destinations/${destination.id}`,
    "/alerts",
    ...settings,
  ]) {
    await page.goto(url + path);
    await loaded(page);
    for (const button of await page.getByRole("main").getByRole("button").all())
      buttons.add((await button.getAttribute("aria-label")) ?? (await button.innerText()));
    expect(await page.locator('a[href*="/start"]').count()).toBe(0);
    expect(await page.content()).not.toContain(source.ingestUrl);
  }
  expect([...buttons].sort()).toEqual([
    "Copy as curl",
    "Copy the body",
    "Copy the event's id",
    "Copy the trigger's id",
    "Download the body",
    "Export",
    // The audit log's rows open, and are named after who acted.
    "admin",
    "operator",
  ]);

  await api.delete(`/keys/${key.id}`);
  await sees(page, "The sign-in has ended, because its key was revoked");
  expect(refusals()).toEqual([401]);
});

test("another port of the same host can neither write with the cookie, nor reuse it", async () => {
  const { url, api } = await startTestGateway();
  const neighbour = await startReceiver(
    (_request, response) =>
      void response.writeHead(200, { "content-type": "text/html" }).end("<title>Another app</title>"),
  );
  const { page, refusals } = await signedInTab(url, api);
  await page.goto(`http://127.0.0.1:${neighbour.port}/v1/page`);

  const answered = page.waitForResponse(`${url}/v1/sources`);
  const create = (options: object) =>
    page.evaluate(
      `fetch("${url}/v1/sources", ${JSON.stringify({ method: "POST", credentials: "include", body: '{"name":"made"}', ...options })}).then(() => {}, () => {})`,
    );
  await create({ mode: "no-cors" });
  expect((await answered).status()).toBe(401);

  const cookie = neighbour.requests[0]?.headers.cookie as string;
  expect(cookie).toMatch(/^hookhold_/);
  expect(
    (await send(`${url}/v1/sources`, { headers: { cookie, "x-hookhold-proof": "none" }, body: { name: "made" } }))
      .status,
  ).toBe(401);
  expect((await api.get("/sources")).data).toHaveLength(1);
  refusals();
});

test("it works under the prefix that a proxy adds", async () => {
  const { url, api } = await startTestGateway();
  const proxy = await startReceiver(({ url: path, headers, body }, response) => {
    if (!path.startsWith("/hooks/")) return 404;
    request(url + path.slice("/hooks".length), { method: response.req.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode as number, answer.headers)),
    )
      .on("error", () => response.destroy())
      .end(body);
    return undefined;
  });
  const base = `http://127.0.0.1:${proxy.port}/hooks`;
  const { page } = await newTab();
  await page.goto(signInLink(base, (await api.post("/sign-in/links")).token));
  await page.getByRole("link", { name: "Sources" }).click();
  await page.getByRole("link", { name: "starter" }).click();
  await page.reload();
  await page.getByRole("heading", { name: "starter" }).waitFor();
  expect(page.url()).toMatch(new RegExp(`^${base}/w/[\\w-]+/sources/`));
});

test("it says when something is not found, or the server is away, and recovers", async () => {
  const gateway = await startTestGateway();
  const { page, refusals } = await signedInTab(gateway.url, gateway.api, "/events/no-such-id");
  await sees(page, "There is no such event in this workspace.");
  await gateway.stop();
  await page.getByRole("link", { name: "Deliveries" }).click();
  await sees(page, "This could not be loaded");
  await sees(page, "Hookhold is not answering");
  await picture(page, "server-away");
  await gateway.restart();
  await sees(page, "No deliveries yet");
  await page.getByText("Hookhold is not answering").waitFor({ state: "hidden" });
  expect(refusals()).toEqual(expect.arrayContaining([404, 0]));
});
