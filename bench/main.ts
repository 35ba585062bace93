// Measures the built product beside its peers, on loopback, and prints Markdown tables. Progress goes to stderr.
import { execSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { Argument, program } from "commander";
import { findRabbit } from "../test/services/servers/rabbitmq.ts";
import { findProgram } from "../test/support/postgres.ts";
import { backup } from "./measures/backup.ts";
import { debounce } from "./measures/debounce.ts";
import { fullStore } from "./measures/full-store.ts";
import { latency } from "./measures/latency.ts";
import { hugeBodies, idle } from "./measures/memory.ts";
import { neighbour } from "./measures/neighbour.ts";
import { hostileTransforms, shaping } from "./measures/shaping.ts";
import { sinks } from "./measures/sinks.ts";
import { strain } from "./measures/strain.ts";
import { largeScrape, tracing } from "./measures/telemetry.ts";
import { onPostgres, onSqlite, withExamples } from "./measures/throughput.ts";
import { type Plan, printTable, type Target } from "./report.ts";
import { Scope } from "./scope.ts";
import { watchStolenTime } from "./stolen-time.ts";

const MEASURES: Record<string, (plan: Plan) => Promise<Target[]>> = {
  sqlite: onSqlite,
  postgres: onPostgres,
  examples: withExamples,
  latency,
  strain,
  "full-store": fullStore,
  debounce,
  backup,
  "huge-bodies": hugeBodies,
  idle,
  neighbour,
  tracing,
  scrape: largeScrape,
  sinks,
  shaping,
  "hostile-transforms": hostileTransforms,
};
/** These need the packages in bench/peers/, which include the example payloads. */
const WITH_PEERS = ["sqlite", "postgres", "examples", "latency", "backup"];

function wholeNumber(text: string): number {
  return /^[1-9]\d*$/.test(text) ? Number(text) : program.error(`Expected a whole number, not "${text}".`);
}

program
  .name("npm run bench --")
  .addArgument(new Argument("[measures...]", "by default, all").choices(Object.keys(MEASURES)))
  .option("--rounds <n>", "how many runs each median is of", wholeNumber, 3)
  .option("--seconds <n>", "how long a short run sends for; longer runs and waits scale with it", wholeNumber, 5)
  .option("--stored <n>", "how many events a full store has", wholeNumber, 1_000_000)
  .parse();

const isChosen = (name: string): boolean => program.args.length === 0 || program.args.includes(name);
const needsPeers = WITH_PEERS.some(isChosen);

for (const tool of ["wrk", "openssl", ...(needsPeers ? ["redis-server"] : []), ...(isChosen("strain") ? ["cc"] : [])]) {
  try {
    execSync(`command -v ${tool}`);
  } catch {
    program.error(`The benchmark needs ${tool}. On Debian: apt-get install wrk redis-server postgresql gcc openssl`);
  }
}
if (isChosen("sinks") && !(findRabbit() && findProgram("nats-server") && findProgram("redis-server")))
  program.error("`sinks` needs three brokers. On Debian: apt-get install rabbitmq-server nats-server redis-server");
if (needsPeers) {
  execSync("npm ci --ignore-scripts && tsc", {
    cwd: fileURLToPath(new URL("peers", import.meta.url)),
    stdio: ["ignore", 2, 2],
  });
}
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => Scope.closeAll().finally(() => process.exit(1)));

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
const targets: Target[] = [];
for (const [name, measure] of Object.entries(MEASURES)) {
  if (!isChosen(name)) continue;
  console.error(name);
  const stolenPercent = watchStolenTime();
  targets.push(...(await measure(program.opts<Plan>())));
  console.log(`During \`${name}\`, the host withheld ${stolenPercent().toFixed(1)}% of the CPU time.\n`);
}
printTable(["measure", "result", "target", ""], targets);
