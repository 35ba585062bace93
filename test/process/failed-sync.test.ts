import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { githubSource } from "../support/github.ts";
import { startServer } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { expectAllDelivered, startLoad } from "./load.ts";
import { sqliteSettings } from "./settings.ts";

const FAIL_SYNCS = `
  import { open } from "node:fs/promises";
  const file = await open(process.execPath);
  Object.getPrototypeOf(file).datasync = () => Promise.reject(Object.assign(new Error(), { code: "EIO" }));
  await file.close();`;

test.runIf(process.platform === "linux")("no event is lost when the disk drops what a checkpoint wrote", async () => {
  const settings = sqliteSettings();
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(FAIL_SYNCS)}` };
  const server = await startServer(settings, { env });
  settings.listen = new URL(server.url).host;
  const receiver = await startReceiver();
  const source = await githubSource(server.api);
  await source.addDestination(receiver.url);
  const path = join(settings.dataDir, "hookhold.db");
  const beforeTheCheckpoint = readFileSync(path);
  // A reader keeps the checkpoint short of the log's end, where SQLite would sync the file itself.
  const reader = new Database(path, { readonly: true });
  reader.exec("begin; select count(*) from events");

  const load = startLoad(source.ingestUrl);
  expect(await server.exited).toMatchObject({ signal: "SIGKILL", stderr: expect.stringContaining("(EIO)") });
  expect(load.acknowledged.length).toBeGreaterThan(0);
  reader.close();
  expect(readFileSync(path).equals(beforeTheCheckpoint)).toBe(false);
  writeFileSync(path, beforeTheCheckpoint);

  await startServer(settings);
  await load.stop();
  await expectAllDelivered(load.acknowledged, receiver);
  const restarted = new Database(path, { readonly: true });
  expect(restarted.pragma("integrity_check", { simple: true })).toBe("ok");
  expect(restarted.prepare("select count(*) from events").pluck().get()).toBeGreaterThanOrEqual(
    load.acknowledged.length,
  );
  restarted.close();
});
