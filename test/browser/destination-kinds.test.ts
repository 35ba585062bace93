import { expect } from "vitest";
import { AWS_AUTH } from "../support/aws.ts";
import { makeCertificate } from "../support/certificates.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { startReceiver } from "../support/receiver.ts";
import { expectAccessible, picture, sees, signedInTab, test } from "./browser.ts";

async function openForm() {
  const gateway = await startTestGateway();
  const { url, api } = gateway;
  const source = await githubSource(api);
  const tab = await signedInTab(url, api, `/sources/${source.id}`, { viewport: { width: 1280, height: 1200 } });
  await tab.page.getByRole("button", { name: "Add destination" }).first().click();
  const field = (label: string) => tab.dialog.getByLabel(label, { exact: true });
  /** Submits the form, and goes to the new destination's screen. Returns a way to read its stored settings. */
  async function add() {
    await tab.click("Add destination");
    const [{ id }] = (await api.until("/destinations", ({ data }) => data.length === 1)).data;
    await tab.page.goto(`${url}/destinations/${id}`);
    return (): any => gateway.services.catalog.require("destination", id);
  }
  async function save() {
    await tab.click("Save");
    await tab.dialog.waitFor({ state: "hidden" });
  }
  return { ...tab, field, add, save };
}

test("a third party behind OAuth2 is added, tested, and put right without typing anything but the secret", async () => {
  const { page, dialog, click, field, add, save } = await openForm();
  const receiver = await startReceiver();
  const issuer = await startReceiver(({ headers }, response) => {
    const isRight = headers.authorization === `Basic ${btoa("hookhold:right")}`;
    return void response
      .writeHead(isRight ? 200 : 401)
      .end(isRight ? '{"access_token":"t"}' : '{"error":"invalid_client"}');
  });
  await field("URL").fill(receiver.url);
  await field("A third party").check();
  await field("Authentication").selectOption("oauth2");
  await field("Token URL").fill(issuer.url);
  await field("Client id").fill("hookhold");
  await field("Client secret").fill("wrong");
  await expectAccessible(page);
  await picture(page, "add-http");
  const stored = await add();
  expect(stored()).toMatchObject({ forwardHeaders: false, tls: null });

  await click("Send a test");
  await sees(dialog, "the client secret is wrong");
  await expectAccessible(page);
  await picture(page, "test-failed");
  await click("Done");

  await click("Edit");
  await field("Client secret").fill("right");
  await save();
  await click("Edit");
  await field("Scope").fill("events");
  await save();
  await click("Send a test");
  await sees(dialog, "The test was delivered");
  expect(receiver.requests).toMatchObject([{ headers: { authorization: "Bearer t" } }]);
  await click("Done");
  await picture(page, "oauth2-destination");

  await click("Edit");
  await field("Authentication").selectOption("basic");
  await field("Password").fill("word");
  await save();
  expect(stored().auth).toEqual({ type: "basic", password: "word" });
  await click("Edit");
  await field("Authentication").selectOption("");
  await save();
  expect(stored().auth).toBeNull();
});

test("each kind asks only for what it needs, and a wrong key is named at its field", async () => {
  const { page, dialog, click, field, add, save, refusals } = await openForm();
  const common = ["Type", "URL", "Name", "Timeout in seconds"];
  const aws = ["Access key id", "Secret access key", "Session token", "Region"];
  for (const [type, own] of Object.entries({
    amqp: ["Exchange", "Routing key", "Authentication"],
    redis: ["Stream", "Max length", "Authentication"],
    nats: ["Subject", "Authentication"],
    sqs: aws,
    s3: [...aws, "Batch wait in seconds", "Batch size in bytes"],
  })) {
    await field("Type").selectOption(type);
    await expect.poll(() => dialog.locator("label:visible").allTextContents()).toEqual([...common, ...own]);
    await picture(page, `add-${type}`);
  }

  const [client, other] = ["client", "other"].map((name) => makeCertificate(name, "extendedKeyUsage=clientAuth"));
  await field("URL").fill("https://127.0.0.1:1/archive/webhooks");
  await field("Access key id").fill(AWS_AUTH.accessKeyId);
  await field("Secret access key").fill(`${AWS_AUTH.secretAccessKey}\n`);
  await field("Region").fill(AWS_AUTH.region);
  await dialog.getByText("TLS certificates").click();
  await field("Client certificate").fill(client.cert);
  await field("Private key").fill(other.key);
  await click("Add destination");
  await sees(dialog, "Does not belong to the certificate");
  expect(refusals()).toEqual([422]);
  await expectAccessible(page);
  await picture(page, "add-s3-wrong-key");
  await field("Private key").fill(client.key);
  const stored = await add();
  const created = stored();
  expect(created).toMatchObject({ type: "s3", auth: AWS_AUTH, batch: { seconds: 60 }, tls: { cert: client.cert } });

  await click("Edit");
  await field("Batch wait in seconds").fill("5");
  await save();
  await picture(page, "s3-destination");
  expect(stored()).toEqual({ ...created, batch: { ...created.batch, seconds: 5 } });
});
