import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { StoreUnavailableError } from "../../src/store/errors.ts";
import { send } from "../support/api.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { scrape } from "../support/metrics.ts";
import { findProgram } from "../support/postgres.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, STORE } from "../support/settings.ts";

const RULES = "examples/prometheus-rules.yaml";
const promtool = findProgram("promtool");

const get = (url: string, key?: string) =>
  send(`${url}/metrics`, { method: "GET", headers: key ? { authorization: `Bearer ${key}` } : {} });

describe("metrics", () => {
  it("count what happened, in fixed series and by source and destination", async () => {
    const clock = new FakeClock();
    const gateway = await startTestGateway({}, { clock });
    const { api } = gateway;
    const before = await scrape(gateway);
    const source = await githubSource(api);
    const search = await source.addDestination((await startReceiver()).url, { name: "search" });
    const billing = await source.addDestination((await startReceiver(() => 410)).url, { name: "billing" });
    const later = await source.addDestination((await startReceiver()).url, { name: "later", paused: true });
    await source.send({}, { id: "one" });
    await source.send({}, { id: "one" });
    await api.admitted(await source.send({}, { secret: "wrong" }));
    await send(`${gateway.url}/in/unknown`);
    await api.until("/stats", ({ totals }) => totals.deliveries.attempts === 2);
    clock.advance(60_000);
    await api.until("/alerts", ({ data }) => data.some((alert: any) => alert.kind === "deliveries_dead"));

    const after = await scrape(gateway);
    const fixed = (series: object) => Object.keys(series).filter((name) => !name.includes("workspace="));
    expect(fixed(after)).toEqual(fixed(before));
    expect(after).toMatchObject({
      hookhold_store_up: 1,
      'hookhold_ingest_requests_total{status="200"}': 3,
      'hookhold_ingest_requests_total{status="404"}': 1,
      hookhold_ingest_duration_seconds_count: 4,
      'hookhold_verdicts_total{state="verified"}': 2,
      'hookhold_verdicts_total{state="failed"}': 1,
      hookhold_events_accepted_total: 1,
      hookhold_events_duplicate_total: 1,
      hookhold_attempts_total: 2,
      'hookhold_deliveries_ended_total{status="delivered"}': 1,
      'hookhold_deliveries{status="queued"}': 1,
      'hookhold_deliveries{status="dead"}': 1,
      hookhold_oldest_open_delivery_age_seconds: 60,
      hookhold_oldest_pending_event_age_seconds: 0,
      'hookhold_alerts_open{kind="deliveries_dead"}': 1,
    });

    await api.patch(`/sources/${source.id}`, { paused: true });
    await send(source.ingestUrl);
    const from = `workspace="default",source="github",source_id="${source.id}"`;
    const to = ({ id, name }: any) => `workspace="default",destination="${name}",destination_id="${id}"`;
    expect(await scrape(gateway)).toMatchObject({
      [`hookhold_source_events_total{${from},outcome="accepted"}`]: 1,
      [`hookhold_source_events_total{${from},outcome="duplicate"}`]: 1,
      [`hookhold_source_events_total{${from},outcome="failed"}`]: 1,
      [`hookhold_source_refusals_total{${from},status="429"}`]: 1,
      [`hookhold_source_refusals_total{${from},status="503"}`]: 0,
      [`hookhold_source_failing{${from}}`]: 1,
      [`hookhold_destination_attempts_total{${to(search)},result="delivered"}`]: 1,
      [`hookhold_destination_attempts_total{${to(billing)},result="dead"}`]: 1,
      [`hookhold_destination_failing{${to(search)}}`]: 0,
      [`hookhold_destination_failing{${to(billing)}}`]: 1,
      [`hookhold_destination_deliveries{${to(billing)},status="dead"}`]: 1,
      [`hookhold_destination_backlog_age_seconds{${to(later)}}`]: 60,
      [`hookhold_delivery_latency_seconds_bucket{${to(search)},le="0.01"}`]: 1,
    });

    await api.patch(`/destinations/${later.id}`, { paused: false });
    await api.until("/stats", ({ totals }) => totals.deliveries.attempts === 3);
    const renamed = await api.patch(`/destinations/${later.id}`, { name: "renamed" });
    await api.post(`/destinations/${search.id}/archive`);
    const last = await scrape(gateway);
    expect(Object.keys(last).join()).not.toMatch(/"later"|"search"/);
    expect(last).toMatchObject({
      [`hookhold_delivery_latency_seconds_bucket{${to(renamed)},le="30"}`]: 0,
      [`hookhold_delivery_latency_seconds_bucket{${to(renamed)},le="300"}`]: 1,
      [`hookhold_delivery_latency_seconds_sum{${to(renamed)}}`]: 60,
      [`hookhold_delivery_latency_seconds_count{${to(renamed)}}`]: 1,
    });
  });

  it("show a destination as failing although its failed deliveries expire", async () => {
    const clock = new FakeClock();
    const gateway = await startTestGateway({}, { clock });
    const { api } = gateway;
    const source = await githubSource(api);
    const { url } = await startReceiver(() => 500);
    const { id } = await source.addDestination(url, { name: "billing", retryScheduleSeconds: [3600] });
    const [route] = (await api.get("/routes")).data;
    await api.patch(`/routes/${route.id}`, { maxAgeSeconds: 30 });
    const eventId = await source.send({});
    await api.delivery(eventId, "retrying");
    clock.advance(31_000);
    await api.delivery(eventId, "skipped");
    const failing = `hookhold_destination_failing{workspace="default",destination="billing",destination_id="${id}"}`;
    expect((await scrape(gateway))[failing]).toBe(1);
    clock.advance(15 * 60_000);
    expect((await scrape(gateway))[failing]).toBe(0);
  });

  it("need a key, except for the series without names on the admin listener", async () => {
    const metricsKey = "m".repeat(32);
    const gateway = await startTestGateway({ metricsKey });
    await githubSource(gateway.api);
    expect((await get(gateway.url, metricsKey)).text).toContain('source="github"');
    expect((await gateway.as(metricsKey).request("GET", "/sources")).status).toBe(401);
    const { key } = await gateway.api.post("/keys", { name: "ci", scopes: ["write"] });
    expect((await get(gateway.url)).status).toBe(401);
    expect((await get(gateway.url, key)).status).toBe(401);
    await gateway.restart({ adminListen: "127.0.0.1:0" });
    expect((await get(gateway.url, ADMIN_KEY)).status).toBe(404);
    expect((await get(gateway.apiUrl)).text).toContain("hookhold_store_up 1");
    for (const other of [undefined, key]) expect((await get(gateway.apiUrl, other)).text).not.toMatch(/github|default/);
    for (const own of [metricsKey, ADMIN_KEY]) expect((await get(gateway.apiUrl, own)).text).toContain("github");
  });

  it("say that the store is down, and leave out what they cannot know", async () => {
    const gateway = await startTestGateway();
    await githubSource(gateway.api);
    for (const query of ["totals", "problems"] as const)
      vi.spyOn(gateway.services.store.stats, query).mockRejectedValue(new StoreUnavailableError("gone"));
    const metrics = await scrape(gateway);
    expect(metrics.hookhold_store_up).toBe(0);
    expect(metrics).not.toHaveProperty("hookhold_attempts_total");
    expect(Object.keys(metrics).join()).toContain("hookhold_source_events_total");
    expect(Object.keys(metrics).join()).not.toContain("hookhold_source_failing");
  });

  it("include every series that the example rules name, and are all in the manual", async () => {
    const gateway = await startTestGateway();
    await (await githubSource(gateway.api)).addDestination("http://127.0.0.1:9/");
    const series = Object.keys(await scrape(gateway));
    const { groups } = parse(readFileSync(RULES, "utf8"));
    const named: string[] = groups[0].rules.flatMap(
      ({ expr }: any) => expr.match(/hookhold_\w+(\{\w+="\w+"\})?/g) ?? [],
    );
    expect(named.length).toBeGreaterThan(5);
    for (const name of named.filter((one) => STORE === "sqlite" || !one.startsWith("hookhold_disk_"))) {
      expect(series.flatMap((one) => [one.replace(/workspace=.*_id=".*?",/, ""), one.replace(/\{.*/, "")])).toContain(
        name,
      );
    }
    const manual = readFileSync("docs/metrics.md", "utf8");
    for (const name of series) expect(manual).toContain(`\`${name.replace(/(_bucket|_sum|_count)?(\{.*)?$/, "")}\``);
  });

  it.skipIf(!promtool && !process.env.CI)("pass promtool, as do the example rules", async () => {
    const gateway = await startTestGateway();
    await (await githubSource(gateway.api, { name: 'a "b" \\ {c},d="é"' })).addDestination("http://127.0.0.1:9/");
    const { text } = await get(gateway.url, ADMIN_KEY);
    const check = (args: string[], input?: string) =>
      spawnSync(promtool ?? "promtool", ["check", ...args], { input, encoding: "utf8" });
    expect(check(["metrics"], text)).toMatchObject({ status: 0, stderr: "" });
    expect(check(["rules", RULES])).toMatchObject({ status: 0 });
  });
});
