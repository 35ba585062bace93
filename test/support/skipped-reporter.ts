import type { Reporter } from "vitest/node";
import { CHROMIUM_VARIABLE, findChromium } from "./chromium.ts";
import { canStartPostgres, findProgram, GIVEN_URL_VARIABLE } from "./postgres.ts";

/** After a run, lists the tests that were skipped because a program is missing. In CI, a skip fails the run. */
export function skippedReporter(hasPostgres: boolean): Reporter {
  let needsPrograms = true;
  return {
    onInit({ projects }) {
      needsPrograms = projects.some(({ name }) => name !== "sqlite");
    },
    onTestRunEnd() {
      if (!needsPrograms) return;
      const skipped: string[] = [];
      if (!canStartPostgres()) {
        skipped.push(
          hasPostgres
            ? "the tests that restart or reconfigure PostgreSQL, because it is not installed."
            : "test/e2e on PostgreSQL, and all of test/cluster, because PostgreSQL is not installed. " +
                `Install it, or set ${GIVEN_URL_VARIABLE}.`,
        );
      }
      if (!findProgram("pgbouncer")) skipped.push("the tests through PgBouncer, because it is not installed.");
      for (const broker of ["rabbitmq-server", "redis-server", "nats-server"])
        if (!findProgram(broker)) skipped.push(`the tests against ${broker}, because it is not installed.`);
      if (!findChromium())
        skipped.push(`test/browser, because Chromium was not found. Install it, or set ${CHROMIUM_VARIABLE}.`);
      if (skipped.length === 0) return;
      for (const tests of skipped) console.error(`\nSKIPPED: ${tests}`);
      if (process.env.CI !== "true") return;
      console.error("In CI nothing may be skipped.");
      process.exitCode = 1;
    },
  };
}
