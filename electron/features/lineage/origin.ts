import type { RowOrigin, SourceRows } from "../../../shared/model/lineage.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { partsOf } from "../../state/store/output.ts";
import { mentionsOf } from "./flow.ts";
import type { ManifestReader } from "./manifest-reader.ts";
import { columnsRead, readingsByFile, type SourceReads } from "./source-reads.ts";

/** The rows of a file that meet a condition on `_row`, or null if it is not the file that was published from. */
async function sourceRows(
  reader: ManifestReader,
  readings: SourceReads,
  file: string,
  condition: string,
  { offset, limit }: { offset: number; limit: number },
): Promise<SourceRows | null> {
  const own = readingsByFile(readings).get(file) ?? [];
  const [reading] = own;
  if (!reading || !own.every(({ current }) => current)) return null;
  const { sql, lines } = await reader.engine.sources.load(reading.source);
  const columns = await columnsRead(reader, reading);
  const inFile = `_file = ${literal(file)}`;
  // Materialized, because DuckDB 2.0's optimizer fails on a LIMIT straight over a loaded source.
  const rows = await reader.db.all<SourceRows["rows"][number]>(`
    WITH place AS MATERIALIZED (SELECT _row, _line FROM ${lines} WHERE ${inFile} AND ${condition})
    SELECT page._line AS line, [${columns.map((name) => `own.${identifier(name)}`)}]::VARCHAR[] AS "values"
    FROM (FROM place ORDER BY _row LIMIT ${limit} OFFSET ${offset}) AS page
      JOIN (FROM ${sql} WHERE ${inFile}) AS own USING (_row)
    ORDER BY _row`);
  return { columns, rows };
}

/** The rows of a file that no CDM row and no reject names. */
export async function untakenRows(
  reader: ManifestReader,
  readings: SourceReads,
  file: string,
  range: { offset: number; limit: number },
): Promise<SourceRows> {
  const named = `SELECT _row FROM ${mentionsOf(reader)} WHERE _file = ${literal(file)} AND _row IS NOT NULL`;
  const rows = await sourceRows(reader, readings, file, `_row NOT IN (${named})`, range);
  if (rows) return rows;
  throw new ProblemError({
    code: "source_changed",
    message: `${file} is not as the published steps read it, so its rows cannot be matched with the CDM's.`,
    remedy: "Re-run the stale steps.",
  });
}

/** Where the rows with this id came from. Only a table with no key of its own can have several. */
export async function traceRow(
  reader: ManifestReader,
  readings: SourceReads,
  tableName: string,
  id: number,
): Promise<RowOrigin[]> {
  const { cdm, outputs, store, db } = reader;
  const table = cdm.tables.find(({ name }) => name === tableName);
  const field = table?.fields.find(({ primaryKey }) => primaryKey) ?? table?.fields[0];
  if (field?.type !== "integer") return [];
  const origins: RowOrigin[] = [];
  for (const output of outputs) {
    const stepId = output.shape.id;
    const found = await db.all<{ file: string | null; row: number | null }>(`
      SELECT _file AS file, _row AS row FROM ${store.rowsOf(tableName, partsOf([output], tableName))}
      WHERE ${identifier(field.name)} = ${id} ORDER BY ALL LIMIT 10`);
    for (const { file, row } of found) {
      const ways = (readingsByFile(readings).get(file ?? "") ?? [])
        .flatMap(({ routes }) => routes)
        .filter((route) => route.stepId === stepId && route.map.table === tableName)
        .map(({ way }) => way);
      const source =
        file === null
          ? null
          : await sourceRows(reader, readings, file, `_row = ${row}`, { offset: 0, limit: 1 });
      const grouped = ways.includes("grouped") && !ways.includes("direct");
      origins.push({ stepId, runId: output.runId, file, row, grouped, source });
    }
  }
  return origins;
}
