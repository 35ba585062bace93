import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Stripe from "stripe";
import { expect, test } from "vitest";
import { newSigningSecret } from "../src/requests/signature.ts";
import { send } from "./support/api.ts";
import { clientOf, cliOf } from "./support/cli.ts";
import { startTestGateway } from "./support/gateway.ts";
import { startReceiver } from "./support/receiver.ts";
import { tempDir } from "./support/temp-dir.ts";

const RUNBOOK = readFileSync(new URL("../docs/runbook.md", import.meta.url), "utf8");
const SECTION = RUNBOOK.split(/^## /m).find((text) => text.startsWith("Staging and production from CI\n")) ?? "";

test("staging and production from CI", async () => {
  const gateway = await startTestGateway({ egressAllow: "staging=127.0.0.1,production=127.0.0.1" });
  const receiver = await startReceiver();
  const cli = cliOf(gateway);
  const cwd = tempDir();
  for (const [, text = "", name = ""] of SECTION.matchAll(/```yaml\n(# (\S+)\n.*?)```/gs)) {
    writeFileSync(join(cwd, name), text);
  }
  const [setUp = [], [toStaging = ""] = [], [plan = "", deploy = "", check = ""] = []] = [
    ...SECTION.matchAll(/```sh\n(.*?)\n```/gs),
  ].map(([, block = ""]) => block.split("\n").map((line) => line.replace(/^hookhold /, "")));

  let printed = "";
  for (const command of setUp) printed += (await cli.ok(command)).stdout;
  const keys = [...new Set(printed.match(/hh_\w{48}/g))];
  const [staging, production] = ["staging", "production"].map((name, at) => ({
    cwd,
    env: {
      HOOKHOLD_API_KEY: keys[at] as string,
      INGEST_TOKEN: `${name}-0123456789abcdef`,
      STRIPE_WEBHOOK_SECRET: `whsec_${name}`,
      BILLING_URL: `${receiver.url}/${name}`,
      SIGNING_SECRET: newSigningSecret(),
    },
  }));

  expect(await cli.run(deploy, staging)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(
      'production.yaml:2: workspace: is "production", and this is the workspace "staging"',
    ),
  });
  expect(await cli.run(check, production)).toMatchObject({ code: 1, stderr: expect.stringContaining("differs") });
  const runs = [await cli.ok(toStaging, staging)];
  const planner = { cwd, env: { ...production.env, HOOKHOLD_API_KEY: keys[2] } };
  runs.push(await cli.ok(plan, planner), await cli.ok(deploy, production), await cli.ok(check, planner));
  expect(JSON.stringify(runs)).not.toMatch(/whsec_|0123456789abcdef/);

  const inStaging = clientOf(gateway, { workspace: "staging" });
  const inProduction = clientOf(gateway, { workspace: "production" });
  expect((await inStaging.destinations.get({ id: "billing" })).retryScheduleSeconds).toEqual([5, 60]);
  expect((await inProduction.routes.list()).data).toMatchObject([
    { filter: { eventTypes: ["invoice.*"], match: { "body.livemode": true } } },
  ]);
  const body = JSON.stringify({ id: "evt_1", type: "invoice.paid", livemode: true });
  const header = Stripe.webhooks.generateTestHeaderString({ payload: body, secret: "whsec_production" });
  await send(`${gateway.url}/in/production-0123456789abcdef`, { body, headers: { "stripe-signature": header } });
  expect((await receiver.received(1))[0].url).toMatch(/production$/);

  await inProduction.destinations.update({ id: "billing", headers: { "x-by-hand": "a" } });
  expect(await cli.run(check, production)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the headers of destination billing"),
  });

  const shared = join(cwd, "hookhold.yaml");
  for (const path of [shared, join(cwd, "production.yaml")]) {
    writeFileSync(
      path,
      readFileSync(path, "utf8")
        .replaceAll("shop", "store")
        .replace(/.*INGEST_TOKEN.*\n/, ""),
    );
  }
  expect(await cli.run(deploy, production)).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect((await inProduction.sources.get({ id: "shop" })).archivedAt).toBeNull();
  await cli.ok(`${deploy} --yes`, production);
  expect((await inProduction.sources.get({ id: "shop" })).archivedAt).not.toBeNull();
});
