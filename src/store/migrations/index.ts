import type { Session } from "../session.ts";
import { createTables } from "./001-create-tables.ts";
import { extendTables } from "./002-extend-tables.ts";
import { tableBuilder } from "./table-builder.ts";

/** How many of an upgrade's steps are done. Steps differ in length. */
export interface UpgradeProgress {
  done: number;
  total: number;
}
export type OnUpgradeProgress = (progress: UpgradeProgress) => void;

/** Both are called only for a store of an earlier version. */
interface UpgradeHooks {
  /** May refuse the upgrade by throwing. */
  beforeUpgrade?: () => Promise<void>;
  onProgress?: OnUpgradeProgress;
}

type Migration = (session: Session, onStep: (done: number, total: number) => void) => Promise<void>;

/** Append only: a store's version is how many of these it has run. */
const MIGRATIONS: Migration[] = [createTables, extendTables];
const REPORT_EVERY_MS = 1000;

export const SCHEMA_VERSION = MIGRATIONS.length;

/** Brings the store up to date. The caller holds one transaction, and keeps other processes out of it. */
export async function migrate(session: Session, { beforeUpgrade, onProgress }: UpgradeHooks = {}): Promise<void> {
  await tableBuilder(session)("meta", { id: "key", value: "text" }, { compact: true, ifNotExists: true });
  const version = Number((await session.get("meta", ["schemaVersion"])).get("schemaVersion")?.value ?? 0);
  if (version > SCHEMA_VERSION) {
    throw new Error(
      `The store has schema version ${version}, and this Hookhold knows versions up to ${SCHEMA_VERSION}. ` +
        "A newer Hookhold wrote it, so upgrade the program. Nothing was changed.",
    );
  }
  if (version === SCHEMA_VERSION) return;
  if (version > 0) await beforeUpgrade?.();
  let reportedAtMs = -Infinity;
  const onStep = (done: number, total: number): void => {
    if (version === 0 || (done < total && performance.now() - reportedAtMs < REPORT_EVERY_MS)) return;
    reportedAtMs = performance.now();
    onProgress?.({ done, total });
  };
  for (const migration of MIGRATIONS.slice(version)) await migration(session, onStep);
  await session.upsert("meta", [{ id: "schemaVersion", value: String(SCHEMA_VERSION) }]);
}
