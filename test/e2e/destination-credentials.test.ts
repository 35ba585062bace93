// How `auth` and `tls` are given, kept and shown, on each surface.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AWS_AUTH } from "../support/aws.ts";
import { makeCertificate } from "../support/certificates.ts";
import { sharedSetUp } from "../support/cleanup.ts";
import { cliOf } from "../support/cli.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { startReceiver } from "../support/receiver.ts";
import { tempDir } from "../support/temp-dir.ts";

const MASK = "••••••";
// The gateway's resolver knows no name, and nothing here is sent.
const url = "https://api.example.com/hook";
const OAUTH2 = {
  type: "oauth2",
  tokenUrl: "https://login.example.com/token",
  clientId: "id",
  clientSecret: "hush-8c1e",
};

const shared = sharedSetUp(async () => {
  const gateway = await startTestGateway();
  const [client, other] = ["client", "other"].map((name) => makeCertificate(name, "extendedKeyUsage=clientAuth"));
  const source = await githubSource(gateway.api);
  const stored = (id: string): any => gateway.services.catalog.require("destination", id);
  return { gateway, api: gateway.api, source, client, other, stored };
});

test("secret parts are write-only and sealed, and the other parts are shown, exported and planned", async () => {
  const { gateway, api, source, client, stored } = shared();
  const created = await source.addDestination(url, { name: "erp", auth: OAUTH2, tls: client });
  expect(created).toMatchObject({ auth: { ...OAUTH2, clientSecret: MASK }, tls: { cert: client.cert, key: MASK } });

  const { config, withheld } = await api.get("/config");
  const { clientSecret, ...open } = OAUTH2;
  expect(config.destinations).toEqual([{ name: "erp", url, auth: open, tls: { cert: client.cert } }]);
  expect(withheld["destinations[0]"]).toEqual(["signingSecret", "auth.clientSecret", "tls.key"]);
  const apply = (entry: object, more: object = {}) =>
    api.post("/config/apply", {
      config: { ...config, destinations: [{ ...config.destinations[0], ...entry }] },
      ...more,
    });
  expect(await apply({}, { prune: true, dryRun: true })).toMatchObject({ inSync: true });
  expect((await apply({ auth: undefined }, { dryRun: true })).unlisted).toMatchObject([{ field: "auth" }]);
  const plan = await apply({ auth: { ...open, scope: "write", clientSecret: "new-9d2f" } });
  expect(plan.changes[0].fields).toEqual([
    { field: "auth.clientSecret", hidden: true },
    { field: "auth.scope", hidden: false, from: null, to: "write" },
  ]);
  expect(stored(created.id).auth.clientSecret).toBe("new-9d2f");

  const audit = await api.get("/audit");
  expect(audit.data[0].changes[0].after.auth).toEqual({ ...open, scope: "write", clientSecret: MASK });
  const seen = JSON.stringify([
    created,
    config,
    plan,
    audit,
    await gateway.services.store.settings.since(0),
    gateway.logs,
  ]);
  for (const secret of [clientSecret, "new-9d2f", "PRIVATE KEY"]) expect(seen).not.toContain(secret);
});

test("a secret that is left out stays, but never follows a URL to another origin", async () => {
  const { api, source, client, stored } = shared();
  const { id, auth, tls } = await source.addDestination(url, { auth: OAUTH2, tls: client });
  const patch = async (changes: object) => (await api.request("PATCH", `/destinations/${id}`, changes)).body;
  await patch({ auth: { ...auth, scope: "read" }, tls });
  expect(stored(id)).toMatchObject({
    auth: { ...OAUTH2, scope: "read" },
    tls: { key: expect.stringContaining("PRIVATE") },
  });

  const elsewhere = "https://elsewhere.example.com/hook";
  const required = (...fields: string[]) =>
    fields.map((field) => ({ field, message: expect.stringContaining("is required") }));
  expect((await patch({ auth: { ...auth, tokenUrl: elsewhere } })).errors).toEqual(required("auth.clientSecret"));
  expect((await patch({ auth: { ...auth, audience: elsewhere } })).errors).toEqual(required("auth.clientSecret"));
  expect((await patch({ url: elsewhere, auth, tls })).errors).toEqual(required("auth.clientSecret", "tls.key"));
  expect((await patch({ url: elsewhere })).confirmation.input).toEqual({ auth: null, tls: null });

  const aws = { ...AWS_AUTH, service: "lambda" };
  await patch({ auth: { ...aws, sessionToken: "old" }, tls: { ca: client.cert } });
  await patch({ auth: { ...aws, secretAccessKey: "renewed" } });
  expect([stored(id).auth, stored(id).tls]).toEqual([{ ...aws, secretAccessKey: "renewed" }, { ca: client.cert }]);
});

test("a prune does not leave a queue without credentials", async () => {
  const { api } = await startTestGateway();
  const queue = { name: "orders", type: "sqs", url: "https://sqs.eu-west-1.amazonaws.com/123456789012/orders" };
  await (await githubSource(api)).addDestination(queue.url, { ...queue, auth: AWS_AUTH });
  const { config } = await api.get("/config");
  const pruning = { config: { ...config, destinations: [queue] }, prune: true, dryRun: true };
  const { body } = await api.request("POST", "/config/apply", pruning);
  expect(body.errors).toEqual([
    { field: expect.stringMatching(/destinations\[0\]\.auth$/), message: expect.stringContaining("is required") },
  ]);
});

test("settings that could never work are refused with the cause", async () => {
  const { api, source, client, other } = shared();
  const { region: _region, ...aws } = AWS_AUTH;
  const queue = "https://sqs.us-east-2.amazonaws.com/123456789012/orders";
  for (const [input, field, message] of [
    [{ tls: { cert: client.cert, key: other.key } }, "tls.key", "does not belong to the certificate"],
    [{ tls: { key: client.key } }, "tls.cert", "is required with key"],
    [{ tls: { cert: client.key, key: client.cert } }, "tls.cert", "EC PRIVATE KEY"],
    [{ tls: { ca: "./ca.pem" } }, "tls.ca", "is a file's name"],
    [{ tls: { rejectUnauthorized: false } }, "tls.rejectUnauthorized", "no such field"],
    [{ tls: client, url: "http://127.0.0.1:1" }, "tls", "https://"],
    [{ auth: { type: "bearer" } }, "auth.type", "must be one of"],
    [{ auth: { type: "basic", username: "a:b", password: "c" } }, "auth.username", "colon"],
    [{ auth: OAUTH2, headers: { Authorization: "x" } }, "headers.Authorization", "is set by `auth`"],
    [{ auth: { ...OAUTH2, tokenUrl: "login" } }, "auth.tokenUrl", "not valid"],
    [{ auth: { type: "gcp_id_token", serviceAccountKey: "{" } }, "auth.serviceAccountKey", "not valid JSON"],
    [{ auth: AWS_AUTH }, "auth.service", "is required"],
    [{ type: "sqs", url: queue }, "auth", "never uses the machine's own"],
    [{ type: "sqs", url: queue, auth: OAUTH2 }, "auth.type", "must be aws_sigv4"],
    [{ type: "sqs", url: queue, auth: AWS_AUTH }, "auth.region", "must be us-east-2"],
    [{ type: "sqs", url: "https://sqs.us-east-2.amazonaws.com", auth: aws }, "url", "the queue's URL"],
    [{ type: "s3", url: "https://s3.eu-west-1.amazonaws.com", auth: aws }, "url", "must name the bucket"],
    [{ type: "s3", url: "https://logs.us-east-1.s3.amazonaws.com", auth: aws }, "auth.region", "is required"],
  ] as const) {
    const { body } = await api.request("POST", `/sources/${source.id}/destinations`, { url, ...input });
    expect.soft(body.errors, message).toEqual([{ field, message: expect.stringContaining(message) }]);
  }
});

test("the CLI reads keys from files and variables, changes one part, and fails with a test that fails", async () => {
  const { gateway, client, stored } = shared();
  const cli = cliOf(gateway);
  const file = join(tempDir(), "client.pem");
  writeFileSync(file, Buffer.from(`\ufeff${client.key}${client.cert}`.replaceAll("\n", "\r\n"), "utf16le"));
  const flags = `--auth-type oauth2 --auth-token-url ${OAUTH2.tokenUrl} --auth-client-id id --auth-client-secret-env SECRET`;
  const created = await cli.json(`destinations create github ${url} ${flags} --tls-cert ${file}`, {
    env: { SECRET: OAUTH2.clientSecret },
  });
  expect(created.tls).toEqual({ cert: client.cert, key: MASK });
  await cli.ok(`destinations update ${created.id} --auth-scope write --no-forward-headers`);
  expect(stored(created.id)).toMatchObject({ auth: { ...OAUTH2, scope: "write" }, forwardHeaders: false });

  const { id } = await (await githubSource(gateway.api)).addDestination((await startReceiver(() => 404)).url);
  expect(await cli.run(`destinations test ${id}`)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("answered 404"),
  });
});
