// `--force` replaces only what an export wrote. These tell an earlier export from anything else.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { CDM_VERSIONS } from "../../../shared/model/cdm.ts";
import { cdmDefinition, SQL_TYPES } from "../../../shared/model/cdm-definition.ts";
import { Database } from "../../platform/database.ts";
import { listEntries } from "../../platform/folder-entries.ts";
import { literal } from "../../platform/sql.ts";
import { EXPORT_MANIFEST } from "../output-files/guard-output.ts";

const Manifest = z.object({ runId: z.number(), tables: z.array(z.object({ name: z.string() })) });

/** What file managers leave in any folder that they have shown. */
export const isClutter = (name: string): boolean => /^(\.DS_Store|Thumbs\.db|desktop\.ini)$/.test(name);

/** Why a folder is not just an earlier Parquet export, or null if it is one or is empty. */
export async function whyNotParquetExport(folder: string): Promise<string | null> {
  const written = await readFile(join(folder, EXPORT_MANIFEST), "utf8")
    .then((text) => Manifest.parse(JSON.parse(text)).tables)
    .then((tables) => tables.flatMap(({ name }) => [`${name}.parquet`, name, join(name, `${name}.parquet`)]))
    .then(
      (names) => new Set([...names, EXPORT_MANIFEST, ".gitignore"]),
      () => new Set<string>(),
    );
  const findOther = async (inner: string): Promise<string | undefined> => {
    for (const entry of await listEntries(join(folder, inner))) {
      const name = join(inner, entry.name);
      if (!written.has(name) && !isClutter(entry.name)) return name;
      const other = entry.kind === "folder" && !entry.isLink && (await findOther(name));
      if (other) return other;
    }
    return undefined;
  };
  const other = await findOther("");
  return other ? `it holds ${other}, which is no part of an earlier export` : null;
}

/**
 * Why a file is not just an earlier DuckDB export, or null if it is one. An export has every table of a CDM version,
 * in Warren's types, and no other table, view or key. `projectTables` are those that an export would hold now.
 */
export async function whyNotDuckDbExport(path: string, projectTables: string[]): Promise<string | null> {
  const db = await Database.open({ folders: [dirname(path)], spillFolder: "" });
  try {
    await db.run(`ATTACH ${literal(path)} AS earlier (TYPE duckdb, READ_ONLY)`);
    const found = await db.all<{ name: string; plain: boolean }>(`
      SELECT c.table_name AS name, bool_and(c.schema_name = 'main' AND t.index_count IS NOT DISTINCT FROM 0
        AND data_type IN (${[...Object.values(SQL_TYPES), "BIGINT"].map(literal)})) AS plain
      FROM duckdb_columns() c LEFT JOIN duckdb_tables() t USING (database_name, table_oid)
      WHERE database_name = 'earlier' GROUP BY ALL ORDER BY name`);
    const versions = CDM_VERSIONS.map(cdmDefinition).map(({ tables, vocabularyTables }) =>
      [...tables, ...vocabularyTables].map(({ name }) => name),
    );
    const own = versions.find((tables) => tables.every((table) => found.some(({ name }) => name === table)));
    if (!own) return "it is a DuckDB database, but no earlier export";
    const other = found.find(({ name, plain }) => !plain || ![...own, ...projectTables].includes(name));
    return other ? `its table or view ${other.name} is not as an export wrote it` : null;
  } catch (error) {
    return /lock|another process/i.test(String(error))
      ? "another program has it open"
      : "it is not an earlier export";
  } finally {
    await db.close();
  }
}
