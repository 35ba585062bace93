import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "../../src/config/config.ts";
import { rekey } from "../../src/maintenance/rekey.ts";
import { restoreInPlace } from "../../src/maintenance/restore.ts";
import { MIGRATIONS } from "../../src/settings/migrations.ts";
import { copyDataDir, expectedOf, FORMAT_1, loadDump, serveFixture } from "../released/open.ts";
import { sqlOn } from "../support/database.ts";
import { type Settings, startTestGateway } from "../support/gateway.ts";
import { freshSettings, STORE } from "../support/settings.ts";

const NEW_KEY = Buffer.alloc(32, "the new key");

test("settings of format 1 are migrated after a rekey and a restore, and a change stores the current format", async () => {
  const folder = join(FORMAT_1, STORE);
  const released: Settings =
    STORE === "postgres"
      ? await loadDump(folder)
      : { dataDir: copyDataDir(folder), masterKey: readFileSync(join(folder, "master.key"), "utf8").trim() };
  await rekey(readConfig(released, {}), NEW_KEY, () => {});
  const settings = { ...released, masterKey: NEW_KEY.toString("base64") };
  await restoreInPlace(readConfig(settings, {}));

  const { api, services } = await serveFixture(settings, expectedOf(folder).writtenAt, { delivers: false });
  const formatsOf = async (wanted: string) =>
    (await services.store.settings.since(0))
      .filter(({ kind, sealed }) => kind === wanted && sealed)
      .map(({ sealed }) => services.sealer.open(sealed).format);
  expect(new Set(await formatsOf("source"))).toEqual(new Set([undefined]));
  expect(await formatsOf("destination")).toContain(MIGRATIONS.destination.length + 1);
  expect(await api.get("/sources/github")).toMatchObject({ handshake: null, respondWith: "auto" });
  expect((await api.get("/workspaces/acme")).limits).toMatchObject({ maxFailedBytes: null });

  for (const destination of await api.all("/destinations"))
    expect(destination).toMatchObject({ type: "http", method: "POST", forwardHeaders: true, auth: null, tls: null });

  const handshake = { challenge: "body.challenge" };
  await api.patch("/sources/tokens", { handshake });
  expect(await formatsOf("source")).toContain(MIGRATIONS.source.length + 1);
  expect(await api.get("/sources/tokens")).toMatchObject({ handshake });
});

test.each(["settings", "stagedParts"])(
  "a later format in %s stops a start, a restore and a rekey, and stays as it is",
  async (table) => {
    const settings = await freshSettings();
    const gateway = await startTestGateway(settings);
    const { catalog, store, sealer } = gateway.services;
    const [setting] = catalog.all("source");
    const sealed = sealer.seal({ format: 99, setting });
    const rows = [{ id: setting.id, workspaceId: setting.workspaceId, kind: "source", sealed }];
    const change = { baseVersion: catalog.version, rows, sources: [], destinations: [] };
    if (table === "stagedParts") {
      await store.settings.stage({ changeId: "large", part: 0, baseVersion: catalog.version }, change);
      await store.settings.commit({ ...change, rows: [], stagedId: "large" });
    } else await store.settings.commit(change);
    await gateway.stop();

    const refusal = /has format 99, and this program reads up to \d+\. A newer Hookhold wrote it/;
    await expect(startTestGateway(settings)).rejects.toThrow(refusal);
    await expect(restoreInPlace(readConfig(settings, {}))).rejects.toThrow(refusal);
    await expect(rekey(readConfig(settings, {}), NEW_KEY, () => {})).rejects.toThrow(refusal);
    expect(await sqlOn(settings, "select sealed from settings where kind = 'source'")).toEqual([{ sealed }]);
  },
);
