import { exec } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { flagOf, OPTIONS, type OptionName, variableOf } from "../../src/config/config.ts";
import { apiClient } from "../support/api.ts";
import type { Settings } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { envOf, runCli, startServer } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { tempDir } from "../support/temp-dir.ts";
import { sqliteSettings } from "./settings.ts";

/** The message of a start that is refused: status 1, no banner and no stack trace. */
async function refusal(settings: Settings) {
  const { code, stdout, stderr } = await runCli(["serve"], { env: envOf(settings) });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).not.toMatch(/^\s+at /m);
  return stderr;
}

async function usedSettings() {
  const settings = sqliteSettings();
  await (await startServer(settings)).kill("SIGTERM");
  return settings;
}

test("a first start makes private keys, and prints a curl line that works", async () => {
  const cwd = tempDir();
  const server = await startServer({ listen: "127.0.0.1:0" }, { cwd });
  await expect.poll(() => server.output.stdout).toMatch(/^ +curl .*\n/m);
  const line = /^ +(curl .*)$/m.exec(server.output.stdout)?.[1] as string;
  const { stdout } = await promisify(exec)(line, { env: { PATH: process.env.PATH } });

  const inDataDir = (name: string) => join(cwd, "hookhold-data", name);
  const api = apiClient(() => server.url, readFileSync(inDataDir("admin.key"), "utf8").trim());
  expect(await api.admitted(JSON.parse(stdout).id)).toMatchObject({ seq: 1, outcome: "accepted" });
  for (const name of ["admin.key", "master.key", "hookhold.db"]) expect(statSync(inDataDir(name)).mode & 0o077).toBe(0);
});

test("a second process on the same data directory is refused, and the first carries on", async () => {
  const settings = sqliteSettings();
  const { api } = await startServer(settings);
  expect(await refusal(settings)).toContain(`Another Hookhold process is using the data directory ${settings.dataDir}`);
  const source = await githubSource(api);
  expect(await api.admitted(await source.send({}))).toMatchObject({ outcome: "accepted" });
});

test("a store newer than the program is refused, and left as it is", async () => {
  const settings = await usedSettings();
  const path = join(settings.dataDir, "hookhold.db");
  new Database(path).exec("update meta set value = '999' where id = 'schemaVersion'").close();
  const dump = () => {
    const database = new Database(path);
    const rows = ["meta", "sqlite_schema"].map((table) => database.prepare(`select * from ${table}`).all());
    database.close();
    return rows;
  };
  const before = dump();
  expect(await refusal(settings)).toMatch(/schema version 999.*upgrade the program/);
  expect(dump()).toEqual(before);
});

test("a wrong or missing master key stops the start, and the right one still works", async () => {
  const settings = await usedSettings();
  const keyFile = join(settings.dataDir, "master.key");
  expect(await refusal({ ...settings, masterKey: randomBytes(32).toString("base64") })).toMatch(/master key/i);

  renameSync(keyFile, `${keyFile}.away`);
  expect(await refusal(settings)).toContain(`${keyFile} is missing`);
  expect(existsSync(keyFile)).toBe(false);

  const { api } = await startServer({ ...settings, masterKey: readFileSync(`${keyFile}.away`, "utf8") });
  expect((await api.get("/sources")).data).toMatchObject([{ name: "starter" }]);
});

test.each(["listen", "adminListen"] as const)("a port in use names the setting: %s", async (name) => {
  const { port } = await startReceiver();
  expect(await refusal({ ...sqliteSettings(), [name]: `127.0.0.1:${port}` })).toContain(
    `127.0.0.1:${port}: another program is listening there. Set ${variableOf(name)} `,
  );
});

const ANY_TEXT_WILL_DO: string[] = ["dataDir", "oidcClientId", "oidcClientSecret", "oidcScopes", "oidcGroupsClaim"];

test.each(Object.keys(OPTIONS).filter((name) => !ANY_TEXT_WILL_DO.includes(name)))(
  "a wrong %s stops the start, and is named",
  async (name) => {
    const message = await refusal({ ...sqliteSettings(), [name as OptionName]: "not / right" });
    expect(message).toContain(`${variableOf(name)} (${flagOf(name)}): `);
  },
);

test("a data directory that cannot be used is named", async () => {
  const file = join(tempDir(), "file");
  writeFileSync(file, "");
  expect(await refusal({ ...sqliteSettings(), dataDir: file })).toMatch(/data directory .*file.*HOOKHOLD_DATA_DIR/);
});

test("a file that is no database is named, and left as it is", async () => {
  const settings = sqliteSettings();
  const path = join(settings.dataDir, "hookhold.db");
  const contents = "Something else. ".repeat(100);
  writeFileSync(path, contents);
  expect(await refusal(settings)).toContain(`${path}: file is not a database`);
  expect(readFileSync(path, "utf8")).toBe(contents);
});
