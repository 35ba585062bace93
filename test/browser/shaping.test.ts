import { expect } from "vitest";
import { startShapingScene } from "../support/shaping.ts";
import { expectAccessible, picture, sees, signedInTab, test } from "./browser.ts";

test("the editor loads when it is wanted, previews as you type, marks the failing line, and saves", async () => {
  const { gateway, api, source, destination, route, outcomeOf } = await startShapingScene({ realTime: true });
  await outcomeOf(await source.send('{"action":"opened","id":9007199254740993,"user":{"email":"ann@example.com"}}'));
  const { page, dialog, click, refusals } = await signedInTab(gateway.url, api, `/destinations/${destination.id}`);
  const hasLoadedEditor = () =>
    page.evaluate("performance.getEntriesByType('resource').some(({ name }) => name.includes('code-mirror'))");
  const result = dialog.getByRole("region", { name: "Result" });

  await click("Shaping");
  await sees(result, "ann@example.com");
  await dialog.getByLabel("Remove these fields").fill("body.**.email");
  await expect.poll(() => result.textContent()).toContain('"user": {}');
  await sees(dialog.getByRole("region", { name: "Event" }), "ann@example.com");
  expect(await hasLoadedEditor()).toBe(false);

  await dialog.getByLabel("Transform each request").check();
  const editor = dialog.getByRole("textbox", { name: "Code" });
  const write = async (text: string) => {
    await editor.click();
    await editor.press("ControlOrMeta+a");
    await page.keyboard.insertText(text);
  };
  await write("export default (request) => {\n  return request.body.no.such;\n};");
  expect(await hasLoadedEditor()).toBe(true);
  await sees(result, "threw TypeError at line 2");
  await expect
    .poll(() =>
      dialog
        .locator(".cm-lintRange-error")
        .allTextContents()
        .then((parts) => parts.join("")),
    )
    .toContain("no.such");
  await picture(page, "shaping-error");
  await write("export default (");
  await click("Save");
  await sees(dialog.locator(".mantine-InputWrapper-error"), "SyntaxError at line 1");
  expect(refusals()).toEqual([422]);

  const code =
    'export default ({ body }, { env }) => {\n  // For the team\'s channel.\n  console.log(body.action);\n  return { body: { id: body.id, to: env.CHANNEL, text: "<b>" } };\n};';
  await write(code);
  await dialog.getByLabel("Variables").fill("CHANNEL=alerts");
  await sees(result, '"alerts"');
  await sees(result, "9007199254740993");
  await sees(result.getByRole("group", { name: "Console" }), "opened");
  expect(await dialog.getByText("SyntaxError").count()).toBe(0);
  await page.keyboard.press("Escape");
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`[data-mantine-color-scheme=${colorScheme}]`).waitFor();
    await expectAccessible(page);
    await picture(page, `shaping-${colorScheme}`);
  }
  await click("Save");
  await sees(page, "Transforms");
  expect(await api.get(`/routes/${route.id}`)).toMatchObject({ redact: ["body.**.email"], transform: { code } });

  // A second edit keeps the value that it cannot show.
  await click("Shaping");
  await sees(result, '"[CHANNEL]"');
  await write("export default (request, { env }) => ({ body: env })");
  await page.setViewportSize({ width: 390, height: 844 });
  await picture(page, "shaping-phone");
  await click("Save");
  await dialog.waitFor({ state: "hidden" });
  const { sent, eventId } = await outcomeOf(await source.send({}));
  expect(sent.text).toBe('{"CHANNEL":"alerts"}');
  await page.goto(`${gateway.url}/events/${eventId}`);
  await sees(page.getByRole("list", { name: "Timeline" }), "redacted and transformed");
});

test("a new destination can redact from its first event, and deleting its route warns of what that blocks", async () => {
  const { gateway, api, source, receiver } = await startShapingScene({ realTime: true });
  const { page, dialog, click } = await signedInTab(gateway.url, api, `/sources/${source.id}`);
  await page.getByRole("button", { name: "Add destination" }).first().click();
  await dialog.getByLabel("URL", { exact: true }).fill(`${receiver.url}/vendor`);
  await dialog.getByText("Redact or transform").click();
  await dialog.getByLabel("Remove these fields").fill("body.email, body.phone");
  await click("Add destination");
  const { data } = await api.until("/routes", (list) => list.data.length === 2);
  const added = data.find(({ redact }) => redact);
  expect(added).toMatchObject({ redact: ["body.email", "body.phone"], transform: null });

  const other = await signedInTab(gateway.url, api, `/destinations/${added.destinationId}`);
  await other.page.getByRole("region", { name: "Routes" }).getByRole("button", { name: "Delete" }).click();
  await sees(other.dialog, "will be blocked");
});
