import { describe, expect } from "vitest";
import { eventIdsOf, sendInOrder, sendMany, startScene } from "../support/scene.ts";
import { expectAccessible, picture, sees, signedInTab, test } from "./browser.ts";

describe.each([
  ["desktop", { width: 1440, height: 900 }],
  ["phone", { width: 375, height: 720 }],
])("at %s width", (device, viewport) => {
  async function open({ gateway, api }: Awaited<ReturnType<typeof startScene>>, path: string) {
    const tab = await signedInTab(gateway.url, api, path, { viewport });
    const check = async (name: string) => {
      await picture(tab.page, `jobs-${name}-${device}`);
      await expectAccessible(tab.page);
      expect(await tab.page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(viewport.width);
    };
    return { ...tab, check };
  }

  test("a bulk cancel sends none of a FIFO line, and cancels only what it counted", async () => {
    const scene = await startScene({
      realTime: true,
      destination: { ordering: "fifo", retryScheduleSeconds: [3600] },
      respond: ({ text }) => (text.includes("head") ? 400 : 200),
    });
    const { source, receiver, destination, backlog } = scene;
    const head = await source.send({ head: true });
    await sendMany(source, 250);
    await backlog({ retrying: 1, queued: 250 });

    const { dialog, click, check } = await open(scene, `/deliveries?destinationId=${destination.id}`);
    await click("Bulk cancel");
    await dialog.getByLabel("Status").selectOption("Dead");
    await dialog.getByLabel("Received").selectOption("In the last hour");
    await click("Count them");
    await sees(dialog, "There are no dead deliveries from that time.");
    await click("Back");
    expect(await dialog.getByLabel("Received").inputValue()).toBe("3600000");
    await dialog.getByLabel("Status").selectOption("Queued or retrying");
    await check("form");
    await click("Count them");
    await sees(dialog, "251 deliveries would be cancelled");
    await check("count");

    const later = await sendInOrder(source, [{}, {}, {}]);
    await backlog({ queued: 253 });
    await click("Cancel 251 deliveries");
    await sees(dialog, "Done: 251 deliveries cancelled");
    await backlog({ queued: 0, retrying: 0 });
    expect(eventIdsOf(receiver.requests)).toEqual([head, ...later]);
  });

  test("a destination shows what it missed while disabled, and one button sends just that", async () => {
    const scene = await startScene({ realTime: true });
    const { api, source, receiver, destination, change } = scene;
    const before = await source.send({});
    await api.delivery(before, "delivered");
    await change({ enabled: false });
    const missed = await sendInOrder(source, [{}, {}]);

    const { page, dialog, click, check } = await open(scene, `/destinations/${destination.id}`);
    await sees(page, "It missed 2 events");
    await click("Enable");
    await page.getByRole("button", { name: "Send what it missed" }).waitFor();
    await check("missed");
    await click("Send what it missed");
    await click("Send 2 events");
    await sees(dialog, "Done: 2 events queued");
    await click("Done");
    await page.getByText("It missed 2 events").waitFor({ state: "detached" });
    expect(eventIdsOf(await receiver.received(3)).sort()).toEqual([before, ...missed]);
  });

  test("a duplicate names its dedup fields and is released from its page, and an erased event offers no replay", async () => {
    const scene = await startScene({
      realTime: true,
      source: { dedup: { mode: "fields", fields: ["body.id"] } },
      respond: () => 410,
    });
    const [, copy] = await sendInOrder(scene.source, [{ id: "ord_7" }, { id: "ord_7", paid: true }]);

    const { page, dialog, click, check } = await open(scene, `/events/${copy}`);
    await sees(page, "body.id is ord_7");
    await check("duplicate");
    await click("Release");
    await sees(dialog, "1 to be delivered");
    await click("Release 1 event");
    await sees(dialog, "Done: 1 event released");
    await click("Done");
    await sees(page, "Released, after it was taken for a duplicate");
    await page.getByRole("button", { name: "Replay now" }).waitFor();

    await scene.api.delete(`/events/${copy}`);
    await page.reload();
    await sees(page, "Its event has been erased");
    expect(await page.getByRole("button", { name: /Replay/ }).count()).toBe(0);
    expect(await page.getByText("ord_7").count()).toBe(0);
  });
});
