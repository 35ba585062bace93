import { expect } from "vitest";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { expectAccessible, picture, sees, signedInTab, test } from "./browser.ts";

test("the filter editor takes exclusions and alternatives, and shows a refusal at its field", async () => {
  const { url, api } = await startTestGateway();
  const { id } = await (await githubSource(api)).addDestination("http://127.0.0.1:9/");
  const { page, dialog, click, refusals } = await signedInTab(url, api, `/destinations/${id}`);
  const alternatives = dialog.getByLabel("Only events that pass one of these filters");

  await click("Filter");
  await dialog.getByLabel("Except these event types").fill("ping, star.*");
  await alternatives.fill('[{"eventTypes":["ping"]}]');
  await click("Save");
  await dialog.locator("textarea[aria-invalid=true]").waitFor();
  expect(refusals()).toEqual([422]);
  await sees(dialog, "leaves no type to take");
  await expectAccessible(page);
  await picture(page, "filter-alternatives");

  const any = [{ eventTypes: ["push"] }, { match: { "body.ref": { suffix: "main" } } }];
  await alternatives.fill(JSON.stringify(any));
  await click("Save");
  await sees(page, 'except ping, star.* · (push) or (body.ref: {"suffix":"main"})');
  expect((await api.get("/routes")).data[0].filter).toEqual({ excludeEventTypes: ["ping", "star.*"], any });
});
