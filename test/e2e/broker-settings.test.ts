// The brokers' settings, which need no broker. test/services/ has the tests that deliver.
import { expect, test } from "vitest";
import { sharedSetUp } from "../support/cleanup.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";

const SECRET = "s3cret/w+rd#1";
const AMQP = { type: "amqp", url: "amqp://127.0.0.1/shop", routingKey: "events" };
const REDIS = { type: "redis", url: "rediss://127.0.0.1/2", stream: "events" };
const NATS = { type: "nats", url: "tls://127.0.0.1", subject: "events" };
const withUser = (url: string, userInfo: string) => url.replace("//", `//${userInfo}@`);

const scene = sharedSetUp(async () => {
  const gateway = await startTestGateway();
  return { gateway, api: gateway.api, source: await githubSource(gateway.api) };
});

test.each([
  [AMQP, `me:${SECRET}`, { type: "basic", username: "me" }],
  [REDIS, `:${encodeURIComponent(SECRET)}`, { type: "basic" }],
  [REDIS, SECRET, { type: "basic" }],
  [NATS, `me:${SECRET}`, { type: "basic", username: "me" }],
  [NATS, SECRET, { type: "token" }],
])("credentials pasted in a URL become write-only and sealed: %j, %s", async ({ url, ...settings }, userInfo, auth) => {
  const { gateway, api, source } = scene();
  const created = await source.addDestination(withUser(url, userInfo), settings);
  expect(created).toMatchObject({ url, auth });
  const moved = url.replace("127.0.0.1", "127.0.0.2");
  const path = `/destinations/${created.id}`;
  expect((await api.request("PATCH", path, { url: moved })).body.confirmation.input).toEqual({ auth: null });
  const changed = await api.patch(path, { url: withUser(moved, userInfo), auth: created.auth });
  expect(changed).toMatchObject({ url: moved, auth });

  const stored = await gateway.services.store.settings.since(0);
  const seen = [created, changed, await api.get("/config"), await api.get("/audit"), stored, gateway.logs];
  expect(JSON.stringify(seen)).not.toContain("s3cret");
});

test("apply takes credentials in a URL, hides them in the plan, and does not prune them", async () => {
  const { api } = scene();
  const { config } = await api.get("/config");
  const apply = (password: string, more: object = {}) => {
    const entry = { ...REDIS, name: "from-file", url: withUser(REDIS.url, `:${password}`) };
    const destinations = [...(config.destinations ?? []), entry];
    return api.post("/config/apply", { config: { ...config, destinations }, ...more });
  };
  const plan = await apply(SECRET);
  expect(await apply(SECRET, { dryRun: true, prune: true })).toMatchObject({ inSync: true });
  const rotation = await apply(`${SECRET}2`, { dryRun: true });
  expect(rotation).toMatchObject({ inSync: false });
  expect(JSON.stringify([plan, rotation])).not.toContain("s3cret");
});

test.each([
  [{ ...AMQP, routingKey: undefined }, "routingKey", "required without an exchange"],
  [{ ...AMQP, routingKey: "é".repeat(128) }, "routingKey", "at most 255 bytes"],
  [{ ...AMQP, exchange: "a\nb" }, "exchange", "on one line"],
  [{ ...AMQP, url: withUser(AMQP.url, "me") }, "auth.password", "is required"],
  [{ ...AMQP, url: "amqps://broker.example.com" }, "url", "add broker.example.com:5671 to HOOKHOLD_EGRESS_ALLOW"],
  [{ ...AMQP, url: withUser(AMQP.url, `me:${SECRET}`), auth: { type: "basic", password: "x" } }, "url", "only once"],
  [{ ...REDIS, url: `${REDIS.url}?password=${SECRET}` }, "url", "takes no options"],
  [{ ...REDIS, url: "redis://127.0.0.1/events" }, "url", "a database's number"],
  [{ ...REDIS, type: undefined }, "type", "must be redis for a URL that starts with rediss://"],
  [{ ...REDIS, url: "http://127.0.0.1" }, "url", "must start with rediss:// or redis://"],
  [{ ...REDIS, auth: { type: "token", token: SECRET } }, "auth.type", "must be basic"],
  [{ ...NATS, subject: "a 0\r\nPUB b" }, "subject", "spaces or line breaks"],
  [{ ...NATS, subject: "events.>" }, "subject", "wildcards"],
  [{ ...NATS, subject: "events..all" }, "subject", "words between dots"],
  [{ ...NATS, subject: "$JS.API.INFO" }, "subject", "keeps for itself"],
  [{ ...NATS, url: `nats://me:${SECRET}@127.0.0.1:1,nats://me:${SECRET}@127.0.0.1:2` }, "url", ""],
  [{ ...NATS, auth: { type: "nats_credentials", credentials: SECRET } }, "auth.credentials", ".creds file"],
])("%j is refused", async (input, field, message) => {
  const { api, source } = scene();
  const { status, body, text } = await api.request("POST", `/sources/${source.id}/destinations`, input);
  expect({ status, errors: body.errors }).toEqual({
    status: 422,
    errors: [{ field, message: expect.stringContaining(message) }],
  });
  expect(text).not.toContain("s3cret");
});
