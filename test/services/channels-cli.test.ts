import { expect, test } from "vitest";
import { cliOf } from "../support/cli.ts";
import { startTestGateway } from "../support/gateway.ts";
import { ROUTING_KEY, startPagerDuty } from "../support/pagerduty.ts";

test("the manual's commands add a PagerDuty channel without a URL, and change its kinds", async () => {
  const gateway = await startTestGateway();
  const [cli, pagerDuty] = [cliOf(gateway), await startPagerDuty()];
  const input = `${ROUTING_KEY}\n`;
  // No alert opens in this test, and the gateway's resolver knows no name, so nothing is sent to the default URL.
  const line = "channels create pagerduty --routing-key - --name on-call --kind destination_down,capture_refused";
  expect(await cli.json(line, { input })).toMatchObject({
    host: "events.pagerduty.com",
    kinds: ["destination_down", "capture_refused"],
  });
  expect((await cli.ok("export")).stdout).toMatch(/type: pagerduty.*capture_refused.*# Left out: routingKey\n/s);
  const moved = await cli.json(`channels update on-call --url ${pagerDuty.url} --routing-key - --no-kind`, { input });
  expect(moved).toMatchObject({ host: new URL(pagerDuty.url).host, kinds: null });
  await cli.ok("channels test on-call");
  expect(pagerDuty.actions).toEqual(["trigger", "resolve"]);
  expect((await cli.run("channels create slack")).stderr).toContain('<url>: is required for the type "slack"');
});
