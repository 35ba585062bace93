import { expect } from "vitest";
import { startTestGateway } from "../support/gateway.ts";
import { expectAccessible, loaded, picture, SCREENSHOTS, sees, signedInTab, test } from "./browser.ts";
import { startShop } from "./shop.ts";

const LOOKS = [
  { look: "light", colorScheme: "light", width: 1440, height: 900 },
  { look: "dark", colorScheme: "dark", width: 1440, height: 900 },
  { look: "phone", colorScheme: "light", width: 390, height: 844 },
] as const;

/**
 * A time zone in which it is now this hour of the day. Times before today are shown with their date, so the layout is
 * widest just after midnight, and the test checks that layout whenever it runs.
 */
function zoneAt(hour: number) {
  const hoursBehindUtc = ((new Date().getUTCHours() - hour + 36) % 24) - 12;
  return `Etc/GMT${hoursBehindUtc < 0 ? "" : "+"}${hoursBehindUtc}`;
}

test("every screen is accessible and fits, in light, in dark and on a phone", { timeout: 600_000 }, async () => {
  const { gateway, stripe, warehouse, retried, failed } = await startShop(SCREENSHOTS ? 14 : 1);
  const { page, click } = await signedInTab(gateway.url, gateway.api, "/", {
    timezoneId: zoneAt(SCREENSHOTS ? 22 : 1),
  });
  const screens: Record<string, [path: string, button?: string]> = {
    overview: ["/"],
    events: ["/events"],
    event: [`/events/${retried}`],
    "failed-event": [`/events/${failed}`],
    deliveries: ["/deliveries"],
    "bulk-replay": ["/deliveries?status=retrying", "Bulk replay"],
    sources: ["/sources"],
    source: [`/sources/${stripe.id}`],
    "add-destination": [`/sources/${stripe.id}`, "Add destination"],
    destinations: ["/destinations"],
    destination: [`/destinations/${warehouse.id}`],
    alerts: ["/alerts"],
    keys: ["/settings/keys"],
    members: ["/settings/members"],
    triggers: ["/settings/triggers"],
    usage: ["/settings/usage"],
    workspaces: ["/settings/workspaces"],
    audit: ["/settings/audit"],
    start: ["/start"],
  };

  for (const [name, [path, button]] of Object.entries(screens)) {
    await page.goto(gateway.url + path);
    await loaded(page);
    if (button) await click(button);
    for (const { look, colorScheme, width, height } of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height });
      await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      await picture(page, `${name}-${look}`, look === "phone" && !button);
      await expectAccessible(page, `${name}, ${look}`);
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), `${name}, ${look}`).toBe(width);
    }
  }
});

test("on a phone the menu leads to each screen, and a chosen theme is kept", async () => {
  const { url, api } = await startTestGateway();
  const { page, dialog, click } = await signedInTab(url, api, "/sources", {
    viewport: { width: 390, height: 844 },
    hasTouch: true,
  });
  await click("Menu");
  await click(/^default/);
  await page.getByRole("menuitem", { name: "Dark" }).click();
  await page.getByRole("menu").waitFor({ state: "hidden" });
  await picture(page, "menu-phone");
  await expectAccessible(page);
  await dialog.getByRole("link", { name: "Events" }).click();
  await dialog.waitFor({ state: "hidden" });
  await page.reload();
  await sees(page, "No events yet");
  await picture(page, "no-events-phone");
  expect(await page.locator("html").getAttribute("data-mantine-color-scheme")).toBe("dark");
});
