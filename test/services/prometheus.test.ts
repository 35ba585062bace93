import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { send } from "../support/api.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { scrape, sumOf } from "../support/metrics.ts";
import { findProgram } from "../support/postgres.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY } from "../support/settings.ts";
import { tempDir } from "../support/temp-dir.ts";

const METRICS_KEY = "metrics-key-for-tests-0123456789abcdef";
const RULES = resolve("examples/prometheus-rules.yaml");
const [prometheus, promtool] = [findProgram("prometheus"), findProgram("promtool")];

/** Scrapes one node, and returns a function that calls Prometheus's API. */
async function startPrometheus(target: string) {
  const dir = tempDir();
  const job = {
    job_name: "hookhold",
    authorization: { credentials: METRICS_KEY },
    static_configs: [{ targets: [target] }],
  };
  const config = { global: { scrape_interval: "1s", evaluation_interval: "1s" }, rule_files: [RULES] };
  writeFileSync(join(dir, "prometheus.yaml"), stringify({ ...config, scrape_configs: [job] }));
  const flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"];
  const child = spawn(prometheus ?? "prometheus", flags, { cwd: dir, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (log += text));
  await expect.poll(() => log).toContain("Server is ready");
  const address = /"Listening on" address=(\S+)/.exec(log)?.[1];
  return async (path: string, parameters: Record<string, string>) => {
    const reply = await send(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`, { method: "GET" });
    expect(reply.status, reply.text).toBe(200);
    return reply.body.data;
  };
}

describe.skipIf(!(prometheus && promtool) && !process.env.CI)("Prometheus", () => {
  test("answers every query of the dashboard and the manual, and alerts, from a real run", async () => {
    const gateway = await startTestGateway({ metricsKey: METRICS_KEY, maxBodyBytes: "1000" });
    const { api } = gateway;
    const stripe = await githubSource(api, { name: "stripe" });
    const awkward = 'a "b" \\n {c},d="é"';
    await stripe.addDestination((await startReceiver()).url, { name: awkward });
    await stripe.addDestination((await startReceiver(() => 410)).url, { name: "gone" });
    let count = 0;
    await stripe.addDestination((await startReceiver(() => (count++ % 2 ? 500 : 200))).url, { name: "billing" });
    const paused = await api.post("/sources", { name: "paused", paused: true });
    const ask = await startPrometheus(new URL(gateway.url).host);

    const { panels, templating } = JSON.parse(readFileSync("examples/grafana-dashboard.json", "utf8"));
    const fill = (query: string) =>
      query.replaceAll("$__rate_interval", "1m").replace(/\$(workspace|source|destination)/g, ".+");
    const ofPanels: string[] = panels.flatMap(({ targets = [] }: any) => targets.map(({ expr }: any) => fill(expr)));
    const ofManual = readFileSync("docs/metrics.md", "utf8").match(/(?<=\? \| `).*(?=` \|)/g) ?? [];
    expect([ofPanels.length > 20, ofManual.length]).toEqual([true, 4]);
    const alerts = ["HookholdSenderThrottled", "HookholdSenderTooLarge", "HookholdDestinationFailing"];
    let unanswered = [...ofPanels, ...ofManual, ...alerts.map((name) => `ALERTS{alertname="${name}"}`)];
    const hasData = async (query: string) =>
      (await ask("query", { query })).result.some(({ value }: any) => Number.isFinite(Number(value[1])));
    await expect
      .poll(
        async () => {
          await stripe.send({});
          await stripe.send({}, { secret: "wrong" });
          await send(stripe.ingestUrl, { body: "x".repeat(1001) });
          await send(paused.ingestUrl);
          const answers = await Promise.all(unanswered.map(hasData));
          unanswered = unanswered.filter((_, at) => !answers[at]);
          return unanswered;
        },
        { interval: 500 },
      )
      .toEqual([]);

    const choices: Record<string, string[]> = {};
    for (const { name, query } of templating.list.filter(({ type }: any) => type === "query")) {
      const [, series = "", label] = /^label_values\((.*), (\w+)\)$/.exec(fill(query)) ?? [];
      choices[name] = await ask(`label/${label}/values`, { "match[]": series });
    }
    expect(choices).toEqual({
      workspace: ["default"],
      source: ["paused", "starter", "stripe"],
      destination: [awkward, "billing", "gone"],
    });
  });

  test.each([
    ["503", "HookholdSenderRefused"],
    ["closed", "HookholdSenderRefused"],
    ["429", "HookholdSenderThrottled"],
    ["413", "HookholdSenderTooLarge"],
    ["404", "HookholdArchivedSourceInUse"],
  ])("one refusal with %s, on two nodes, fires %s once, and the alert ends by itself", (status, alertname) => {
    const labels = `workspace="default",source="stripe",source_id="1",status="${status}"`;
    const input_series = ["a", "b"].map((instance) => ({
      series: `hookhold_source_refusals_total{${labels},instance="${instance}"}`,
      values: "0 0 0 1+0x12",
    }));
    const firing = (eval_time: string, names: string[]) => ({
      expr: 'count by (alertname) (ALERTS{alertstate="firing",source="stripe"})',
      eval_time,
      exp_samples: names.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
    });
    const promql_expr_test = [firing("2m", []), firing("4m", [alertname]), firing("10m", [])];
    const file = join(tempDir(), "rules-test.yaml");
    writeFileSync(
      file,
      stringify({ rule_files: [RULES], tests: [{ interval: "1m", input_series, promql_expr_test }] }),
    );
    const ran = spawnSync(promtool ?? "promtool", ["test", "rules", file], { encoding: "utf8" });
    expect(ran.status, ran.stdout + ran.stderr).toBe(0);
  });
});

test("with 10,000 destinations the series are bounded, and a failing one and a small workspace are named", async () => {
  const gateway = await startTestGateway({ egressAllow: "127.0.0.1,small=127.0.0.1" });
  const { api } = gateway;
  const { url } = await startReceiver(() => 410);
  for (const half of ["a", "b"]) {
    const destinations = Array.from({ length: 5000 }, (_, n) => ({ name: `${half}-${n}`, url }));
    await api.post("/config/apply", { config: { destinations } });
  }
  const source = await githubSource(api);
  await source.addDestination(url, { name: "billing" });
  await api.post("/workspaces", { name: "small" });
  await (await githubSource(gateway.as(ADMIN_KEY, "small"))).addDestination(url, { name: "only" });
  expect(Object.keys(await scrape(gateway)).join()).not.toContain('"billing"');

  await source.send({});
  await api.until("/deliveries", ({ data }) => data[0]?.status === "dead");
  const series = await scrape(gateway);
  const named = Object.keys(series).filter((name) => name.includes("workspace="));
  expect(named).toHaveLength(25 * (300 + 1 + 1) + 9 * 3);
  expect(named.join()).toContain('workspace="small",destination="only"');
  expect(sumOf(series, "hookhold_destination_failing", '"billing"')).toBe(1);
  expect(sumOf(series, "hookhold_destination_attempts_total")).toBe(1);
});
