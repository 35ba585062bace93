import { describe, expect, it } from "vitest";
import { MINUTE_MS } from "../../src/runtime/time.ts";
import { startWatchedGateway } from "../support/alerts.ts";
import { send } from "../support/api.ts";
import { startTestGateway } from "../support/gateway.ts";
import { ROUTING_KEY, startPagerDuty } from "../support/pagerduty.ts";
import { startReceiver } from "../support/receiver.ts";

describe("channels", () => {
  it("take only their kinds, and PagerDuty's incidents resolve however the alert ends", async () => {
    const { api, pass } = await startWatchedGateway();
    const [pagerDuty, webhook] = [await startPagerDuty(), await startReceiver()];
    const kinds = ["source_silent", "cap_near"];
    await api.post("/channels", { type: "pagerduty", name: "pd", url: pagerDuty.url, routingKey: ROUTING_KEY, kinds });
    await api.post("/channels", { type: "webhook", url: webhook.url, kinds: ["cap_reached"] });
    const source = await api.post("/sources", { name: "quiet", alertIfSilentSeconds: 3600 });
    const [silent] = await pass(60 * MINUTE_MS);
    await expect.poll(pagerDuty.open).toMatchObject([{ summary: silent.message, component: "quiet" }]);

    // The incident was opened under the old kinds, and must still resolve.
    await api.patch("/channels/pd", { kinds: ["cap_near"] });
    await api.patch("/workspaces/default", { limits: { monthlyEventCap: 5 } });
    const sendEvent = async (n: number) => api.admitted((await send(source.ingestUrl, { body: { n } })).body.id);
    for (const n of [1, 2, 3, 4]) await sendEvent(n);
    await pass();
    await expect.poll(pagerDuty.open).toMatchObject([{ class: "cap_near", severity: "warning" }]);

    await sendEvent(5);
    await pass();
    await expect.poll(pagerDuty.open).toMatchObject([{ class: "cap_reached", severity: "critical" }]);
    await api.until("/channels", ({ data }) => data.every(({ waiting }: any) => waiting === 0));
    expect(webhook.requests.map(({ text }) => JSON.parse(text).data.kind)).toEqual(["cap_reached"]);
  });

  it("keep a routing key secret, test it without leaving an incident, and refuse what does not fit", async () => {
    const { api, logs } = await startTestGateway();
    const pagerDuty = await startPagerDuty();
    const { url } = pagerDuty;
    await api.post("/channels", { type: "pagerduty", name: "pd", url, routingKey: "wrong" });
    await expect(api.post("/channels/pd/test")).rejects.toThrow("answered 400. Check its routing key");
    await api.patch("/channels/pd", { routingKey: ` ${ROUTING_KEY}\n` });
    await api.post("/channels/pd/test");
    expect([pagerDuty.actions, pagerDuty.open()]).toEqual([["trigger", "resolve"], []]);

    for (const [method, path, input, field] of [
      ["POST", "/channels", { type: "pagerduty", url }, "routingKey"],
      ["POST", "/channels", { type: "pagerduty", url, routingKey: `"${ROUTING_KEY}"` }, "routingKey"],
      ["POST", "/channels", { type: "slack", url, routingKey: ROUTING_KEY }, "routingKey"],
      ["POST", "/channels", { type: "slack" }, "url"],
      ["PATCH", "/channels/pd", { kinds: [] }, "kinds"],
      ["PATCH", "/channels/pd", { kinds: ["down"] }, "kinds[0]"],
      ["PATCH", "/channels/pd", { url: "http://127.0.0.1:9/" }, "routingKey"],
    ] as const) {
      const { status, body, text } = await api.request(method, path, input);
      expect([status, body.errors?.[0].field], text).toEqual([422, field]);
      expect(text).not.toContain(ROUTING_KEY);
    }

    const apply = (channel: object) =>
      api.post("/config/apply", { config: { channels: [{ name: "pd", type: "pagerduty", ...channel }] } });
    await expect(apply({ url: "http://127.0.0.1:9/" })).rejects.toThrow("must be given again");
    const kinds = ["destination_down", "fifo_stuck"];
    const plan = await apply({ kinds });
    expect(plan.changes[0].fields).toEqual([{ field: "kinds", hidden: false, from: null, to: kinds }]);
    expect((await apply({ kinds: kinds.toReversed(), routingKey: ROUTING_KEY })).changes).toEqual([]);
    const exported = await api.get("/config");
    expect(exported.config.channels).toEqual([{ name: "pd", type: "pagerduty", kinds }]);
    expect(exported.withheld["channels[0]"]).toEqual(["url", "routingKey"]);
    const audit = await api.get("/audit");
    expect(JSON.stringify(audit)).toContain(`"after":${JSON.stringify({ kinds })}`);
    expect(JSON.stringify([plan, exported, audit, await api.get("/channels"), logs])).not.toContain(ROUTING_KEY);
    await apply({});
    expect((await api.get("/channels/pd")).kinds).toBeNull();
  });
});
