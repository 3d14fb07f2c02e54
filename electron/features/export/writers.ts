import { chmod, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { Database } from "../../platform/database.ts";
import { flushFile, flushFolder, makePrivateFolder } from "../../platform/files.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { PORTABLE_PARQUET, withCdmTypes } from "../../targets/parquet/format.ts";
import { EXPORT_MANIFEST } from "../output-files/guard-output.ts";

/** A table, and a SELECT of its fields in order. */
export type ExportTable = { table: CdmTable; query: string };

export type RowCounts = { name: string; rows: number }[];

/** DuckDB 2.0's own format is closed to the 1.x that most R installations have. This one opens in all from 1.0 on. */
const STORAGE_VERSION = "v1.0.0";

async function makePrivateAndFlush(path: string): Promise<void> {
  await chmod(path, 0o600);
  await flushFile(path);
}

/** One file, with the tables in the schema `main`. */
export async function writeDuckDb(db: Database, path: string, tables: ExportTable[]): Promise<RowCounts> {
  const catalog = db.scratchName("export");
  await db.run(
    `ATTACH ${literal(path)} AS ${catalog} (TYPE duckdb, STORAGE_VERSION ${literal(STORAGE_VERSION)})`,
  );
  const counts: RowCounts = [];
  for (const entry of tables) {
    const { name, fields } = entry.table;
    const target = `${catalog}.main.${identifier(name)}`;
    const columns = fields.map(
      (field) => `${identifier(field.name)} ${sqlTypeOf(field)}${field.required ? " NOT NULL" : ""}`,
    );
    await db.run(`CREATE TABLE ${target} (${columns.join(", ")})`);
    counts.push({
      name,
      rows: await db.run(`INSERT INTO ${target} ${withCdmTypes(entry.table, entry.query)}`),
    });
  }
  await db.run(`CHECKPOINT ${catalog}; DETACH ${catalog}`);
  await makePrivateAndFlush(path);
  return counts;
}

/** A file for each table; with `nested`, each in a folder of its own, as Hive and Trino need. */
export async function writeParquet(
  db: Database,
  folder: string,
  tables: ExportTable[],
  { nested, about }: { nested: boolean; about: object },
): Promise<RowCounts> {
  const counts: RowCounts = [];
  for (const entry of tables) {
    const { name } = entry.table;
    const home = await makePrivateFolder(nested ? join(folder, name) : folder);
    const path = join(home, `${name}.parquet`);
    counts.push({
      name,
      rows: await db.run(
        `COPY (${withCdmTypes(entry.table, entry.query)}) TO ${literal(path)} (${PORTABLE_PARQUET})`,
      ),
    });
    await makePrivateAndFlush(path);
    if (nested) await flushFolder(home);
  }
  const manifest = `${JSON.stringify({ ...about, tables: counts }, null, 2)}\n`;
  await writeFile(join(folder, EXPORT_MANIFEST), manifest, { mode: 0o600, flush: true });
  await flushFolder(folder);
  return counts;
}
