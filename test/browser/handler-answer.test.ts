import { expect } from "vitest";
import { startTestGateway } from "../support/gateway.ts";
import { CALL, sendTwilio, sourceOf, startTwimlHandler } from "../support/interactive.ts";
import { expectAccessible, picture, sees, signedInTab, test } from "./browser.ts";

test("a source's settings choose whose answer senders get, and the timeline says what each got", async () => {
  const { url, api } = await startTestGateway();
  const source = await sourceOf(api, "twilio", { name: "phone" });
  const { id } = await source.addDestination((await startTwimlHandler()).url, { name: "menu" });
  const { page, dialog, click } = await signedInTab(url, api, `/sources/${source.id}`);
  const card = page.getByRole("region", { name: "The handler's answer" });
  await sees(card, "Incoming messages");
  async function choose(label: string, more = async () => {}) {
    await click("Settings");
    await dialog.getByText("Advanced").click();
    await dialog.getByLabel("Give senders the handler's answer").selectOption({ label });
    await more();
    await click("Save");
    await dialog.waitFor({ state: "hidden" });
    return (await api.get("/sources/phone")).respondWith;
  }
  expect(await choose("Never")).toBe(false);
  const named = await choose("Always, from menu", async () => {
    await dialog.getByLabel("Wait up to").fill("12000");
    await expectAccessible(page);
  });
  expect(named).toEqual({ destinationId: id, timeoutMs: 12_000 });
  await sees(card, "Every request");
  await picture(page, "respond-with");

  await sendTwilio(source.ingestUrl, CALL);
  await page.goto(`${url}/events/${(await source.waited()).id}`);
  await sees(page.getByRole("list", { name: "Timeline" }), "The sender got the answer of menu");
  await picture(page, "handler-answer");
});
