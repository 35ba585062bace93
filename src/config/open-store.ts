import type { OnUpgradeProgress } from "../store/migrations/index.ts";
import type { Store } from "../store/store.ts";
import { type Config, variableOf } from "./config.ts";

/** Opens the store that the settings select. Only that database's driver is loaded. */
export async function openStore(config: Config, onProgress?: OnUpgradeProgress): Promise<Store> {
  if (!config.databaseUrl)
    return (await import("../store/sqlite/index.ts")).openSqliteStore(config.dataDir, { onProgress });
  requireSharedKeys(config);
  return (await import("../store/postgres/index.ts")).openPostgresStore(config.databaseUrl, onProgress);
}

function requireSharedKeys({ adminKey, masterKey }: Config): void {
  const missing = [
    ...(adminKey ? [] : [`${variableOf("adminKey")} (\`openssl rand -hex 24\` makes one)`]),
    ...(masterKey ? [] : [`${variableOf("masterKey")} (\`openssl rand -base64 32\` makes one)`]),
  ];
  if (missing.length === 0) return;
  throw new Error(`With PostgreSQL, every node needs the same keys. Set ${missing.join(" and ")}.`);
}
