import { existsSync } from "node:fs";
import { join } from "node:path";
import { type AuditAction, OPERATOR } from "../audit/entries.ts";
import type { Config } from "../config/config.ts";
import { followId } from "../model/ids.ts";
import { DEFAULT_WORKSPACE_NAME } from "../model/settings.ts";
import type { Catalog } from "../settings/catalog.ts";
import { settleStaged } from "../settings/commit-change.ts";
import { DATABASE_FILE, openSqliteStore } from "../store/sqlite/index.ts";
import type { Store } from "../store/store.ts";

export type InstallConfig = Pick<Config, "dataDir" | "databaseUrl" | "masterKey">;

export const STOP_FIRST = "Stop it first.";

export function requireDatabaseFile(dataDir: string): void {
  const path = join(dataDir, DATABASE_FILE);
  if (!existsSync(path)) throw new Error(`There is no ${path}. Pass the install's folder as --data-dir.`);
}

/** Runs `work` on a store that exists, and that no gateway is using. */
export async function withStoppedStore<Result>(
  config: InstallConfig,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStopped(config);
  try {
    followId(await store.meta.newestId(), Date.now());
    // A restore and a rekey rewrite `settings`, and would miss the rows that a large change has left staged.
    await settleStaged(store);
    return await work(store);
  } finally {
    await store.close();
  }
}

async function openStopped({ databaseUrl, dataDir, masterKey }: InstallConfig): Promise<Store> {
  if (!databaseUrl) {
    requireDatabaseFile(dataDir);
    return openSqliteStore(dataDir, { adviceIfInUse: STOP_FIRST });
  }
  if (!masterKey) throw new Error("Set HOOKHOLD_MASTER_KEY to the key that the nodes use.");
  await (await import("../store/postgres/require-stopped.ts")).requireStoppedInstall(databaseUrl);
  return (await import("../store/postgres/index.ts")).openPostgresStore(databaseUrl);
}

export function operatorAction(catalog: Catalog, action: string): AuditAction {
  const workspace = catalog.workspaceNamed(DEFAULT_WORKSPACE_NAME);
  if (!workspace) throw new Error("No gateway has started on this store yet.");
  return { workspaceId: workspace.id, at: Date.now(), actor: OPERATOR, action };
}
