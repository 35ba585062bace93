// The upgrade of a released store, as an operator runs it: by starting the new version.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { copyDataDir, execute, FORMAT_1 } from "../released/open.ts";
import { sqlOn } from "../support/database.ts";
import { packedRequests } from "../support/packs.ts";
import { envOf, runCli, spawnCli } from "../support/process.ts";

const COPIES = 30_000;

/** The released fixture, with many copies of one handshake. Retention keeps them, because they seem to be of today. */
async function largeReleasedStore() {
  const settings = { dataDir: copyDataDir(join(FORMAT_1, "sqlite")), listen: "127.0.0.1:0" };
  const time = Date.now().toString(16).padStart(12, "0");
  const idOfCopy = `'${time.slice(0, 8)}-${time.slice(8)}-7000-8000-' || format('%012x', n)`;
  await execute(
    settings,
    `create temp table copies as with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${COPIES})
      select n, (select min(id) from events where outcome = 'accepted' and "erasedAt" is null) as original from numbers;
    insert into events (id, "workspaceId", "sourceId", seq, "receivedAt", method, "sizeBytes", outcome, "verificationState")
      select ${idOfCopy}, "workspaceId", "sourceId", 0, ${Date.now()}, method, 12, 'handshake', 'verified'
      from copies join events on id = original;
    insert into requests select ${idOfCopy}, 'COPY', path, query, headers, "clientAddress", handshake, context, credentials,
      cast(format('%012x', n) as blob) from copies join requests on id = original`,
  );
  return settings;
}

test("it shows its progress, and loses nothing if it is killed while it migrates or packs", async () => {
  const settings = await largeReleasedStore();
  const start = () => spawnCli(["serve"], { env: { ...envOf(settings), HOOKHOLD_LOG_LEVEL: "info" } });
  const countOf = async (table: string) => (await sqlOn(settings, `select count(*) as n from ${table}`))[0].n;

  const migrating = start();
  await expect
    .poll(() => migrating.output.stdout + migrating.output.stderr, { interval: 1 })
    .toContain("Upgrading the store");
  await migrating.kill();

  for (const fewerThan of [COPIES, COPIES / 2]) {
    const packing = start();
    await expect.poll(() => countOf("requests"), { interval: 5 }).toBeLessThan(fewerThan);
    await packing.kill();
  }

  const last = start();
  await expect.poll(() => countOf("requests where method = 'COPY'")).toBe(0);
  await last.kill();
  const copies = (await packedRequests(settings)).filter(({ method }) => method === "COPY");
  expect(copies).toHaveLength(COPIES);
  expect(copies.filter(({ id, body }) => !id.endsWith(`-${body}`))).toEqual([]);
});

test.skipIf(!process.env.CI && spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status !== 0)(
  "it refuses a disk that is too full, and changes nothing",
  async () => {
    const { dataDir } = await largeReleasedStore();
    const database = join(dataDir, "hookhold.db");
    const small = copyDataDir(FORMAT_1, []);
    // The store is copied to a tmpfs that only this command sees, and copied back for the comparison.
    const script = `mount -t tmpfs -o size=${statSync(database).size + 2 ** 21} tmpfs "$0" && cp "${dataDir}"/* "$0" &&
    { "$@"; code=$?; cp "$0/hookhold.db" "${dataDir}/after.db"; exit $code; }`;
    const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, small];

    const { code, stderr } = await runCli(["serve"], {
      env: envOf({ dataDir: small, listen: "127.0.0.1:0" }),
      wrapper,
    });

    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/needs about \d+ MiB of free disk space.*Nothing was changed/),
    ]);
    // Opening the file raises the change counter in SQLite's 100-byte header.
    const contentOf = (path: string) => readFileSync(path).subarray(100);
    expect(contentOf(join(dataDir, "after.db")).equals(contentOf(database))).toBe(true);
  },
);
