import { join } from "node:path";
import Database from "better-sqlite3";
import { IdCodec } from "../../src/store/sqlite/id-codec.ts";
import { DATABASE_FILE } from "../../src/store/sqlite/index.ts";
import { Prepared } from "../../src/store/sqlite/statements.ts";
import type { Settings } from "./gateway.ts";
import { runSql } from "./postgres.ts";

/** Runs one SQL statement directly on a gateway's database, bypassing the gateway. */
export async function sqlOn({ databaseUrl, dataDir }: Settings, text: string): Promise<any[]> {
  if (databaseUrl) return runSql(databaseUrl, text);
  const database = new Database(join(dataDir as string, DATABASE_FILE));
  try {
    const hasTables = database.prepare("select 1 from sqlite_schema where name = 'meta'").get();
    const ids = hasTables ? new IdCodec().load(database) : new IdCodec();
    const asStored = text.replace(/'([\w-]{36})'/g, (literal, id) =>
      ids.isStoredAsBlob(id) ? `x'${id.replaceAll("-", "")}'` : literal,
    );
    const statement = new Prepared(database.prepare(asStored), ids);
    if (statement.reader) return statement.all([]);
    statement.run([]);
    return [];
  } finally {
    database.close();
  }
}
