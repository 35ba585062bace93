import { expect } from "vitest";
import { startTestGateway } from "../support/gateway.ts";
import { ROUTING_KEY, startPagerDuty } from "../support/pagerduty.ts";
import { expectAccessible, sees, signedInTab, test } from "./browser.ts";

test("a PagerDuty channel is added for some kinds of alert, tested, and widened to all", async () => {
  const { url, api } = await startTestGateway();
  const pagerDuty = await startPagerDuty();
  const { page, dialog, click } = await signedInTab(url, api, "/alerts");
  await click("Add channel");
  await dialog.getByLabel("Type").selectOption("PagerDuty");
  await dialog.getByLabel("Routing key").fill(ROUTING_KEY);
  await dialog.getByLabel("URL").fill(pagerDuty.url);
  await dialog.getByLabel("Name").fill("on-call");
  await dialog.getByLabel("Alerts to send").selectOption("Only some kinds");
  await click("Add channel");
  await sees(dialog, "Choose at least one kind.");
  await dialog.getByLabel("destination_down").check();
  await expectAccessible(page);
  await click("Add channel");
  await dialog.waitFor({ state: "hidden" });
  await sees(page, "Only destination_down");
  await click("Send a test");
  await expect.poll(() => pagerDuty.actions).toEqual(["trigger", "resolve"]);

  await click("Edit");
  expect(await dialog.getByLabel("destination_down").isChecked()).toBe(true);
  await dialog.getByLabel("Alerts to send").selectOption("Every kind");
  await click("Save");
  await dialog.waitFor({ state: "hidden" });
  expect((await api.get("/channels/on-call")).kinds).toBeNull();
  await api.post("/channels/on-call/test");
});
