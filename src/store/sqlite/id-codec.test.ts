import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { IdCodec } from "./id-codec.ts";
import { Statements } from "./statements.ts";

test("ids and other text come back unchanged, and ids keep their order across the upgrade", () => {
  const id = fc.uuid({ version: [7, 8] });
  const property = fc.property(
    fc.uniqueArray(id),
    id,
    fc.array(fc.oneof(fc.uuid(), fc.string())),
    (ids, lastTextId, texts) => {
      const database = new Database(":memory:").exec(
        "create table meta (id text, value text); create table t (v text)",
      );
      database.prepare("insert into meta values ('lastTextId', ?)").run(lastTextId);
      const statements = new Statements(database, new IdCodec().load(database));
      const values = (text: string) =>
        statements
          .prepare(text)
          .all([])
          .map(({ v }) => v);

      for (const value of ids) statements.prepare("insert into t values (?)").run([value]);
      expect(values("select v from t order by v")).toEqual(ids.toSorted());
      expect(values("select v from t where length(v) = 16")).toEqual(ids.filter((value) => value > lastTextId));
      for (const value of texts) statements.prepare("insert into t values (?)").run([value]);
      expect(values("select v from t order by rowid")).toEqual([...ids, ...texts]);
      database.close();
    },
  );
  fc.assert(property, { seed: 1, numRuns: 50 });
});
