import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { send } from "../support/api.ts";
import { joinNode } from "../support/cluster.ts";
import { startTestGateway } from "../support/gateway.ts";
import { startIssuer, verified } from "../support/issuer.ts";
import { signIn } from "../support/sign-in.ts";

test("each step of a sign-on and a login may reach another node, and a removal ends them on all", async () => {
  const issuer = await startIssuer();
  const a = await startTestGateway(issuer.settings);
  const b = await joinNode(a, { ...issuer.settings, dashboardUrl: a.url });
  issuer.register(a.url);
  issuer.visitor = verified("dev@example.com");
  await a.api.post("/members", { email: "dev@example.com", role: "developer" });

  const { url, flow } = (await send(`${a.url}/v1/sign-in/flows`)).body;
  const callback = await issuer.visit(url);
  const browser = await signIn(b.url, { flow, callback });
  expect((await browser.request("GET", "/whoami", undefined, a.url)).body).toMatchObject({ role: "developer" });
  expect((await signIn(a.url, { flow, callback })).status).toBe(401);

  const challenge = hash("sha256", "the verifier", "base64url");
  const { code } = (await browser.request("POST", "/sign-in/codes", { challenge })).body;
  const redeem = (verifier: string) => send(`${a.url}/v1/sign-in/keys`, { body: { code, verifier, device: "laptop" } });
  const { key } = (await redeem("the verifier")).body;
  const laptop = b.as(key);
  await laptop.post("/sources/starter/listeners", { name: "a", developer: "a" });
  const waiting = laptop.request("GET", "/sources/starter/listeners/wait?name=a&developer=a&waitSeconds=50");

  await a.api.delete("/members/dev@example.com");
  expect((await waiting).status).toBe(401);
  expect((await browser.request("GET", "/whoami")).status).toBe(401);
});
