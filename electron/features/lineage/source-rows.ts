// Reads lines and values back from the source files, for as long as they are the files that were published from.
import type { SourcePlace, SourceRows } from "../../../shared/model/lineage.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { sourceRowUses } from "./flow.ts";
import { excludedRows, type ManifestReader } from "./manifest-reader.ts";
import { columnsRead, readingsByFile, type SourceReading, type SourceReads } from "./source-reads.ts";
import type { Range } from "./stored-pages.ts";

/** How a file is read, or undefined if it has changed since the publish. */
function unchangedReading(readings: SourceReads, file: string): SourceReading | undefined {
  const own = readingsByFile(readings).get(file) ?? [];
  return own.every(({ current }) => current) ? own[0] : undefined;
}

/** The rows of a file that meet a condition on `_row`, or null if the file has changed. */
export async function sourceRows(
  reader: ManifestReader,
  readings: SourceReads,
  file: string,
  condition: string,
  { offset, limit }: Range,
): Promise<SourceRows | null> {
  const reading = unchangedReading(readings, file);
  if (!reading) return null;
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

/** Adds the physical line to each of some places. It is null where the file has changed. */
export async function withLines<Place extends Omit<SourcePlace, "line">>(
  reader: ManifestReader,
  readings: SourceReads,
  places: Place[],
): Promise<(Place & SourcePlace)[]> {
  const lines = new Map<Place, number>();
  for (const [file, inFile] of Map.groupBy(places, (place) => place.file)) {
    const rows = [...new Set(inFile.flatMap(({ row }) => row ?? []))].sort((a, b) => a - b);
    if (file === null || rows.length === 0) continue;
    const found = await sourceRows(reader, readings, file, `_row IN (${rows})`, {
      offset: 0,
      limit: rows.length,
    });
    for (const place of inFile) {
      const line = found?.rows[rows.indexOf(place.row ?? 0)]?.line;
      if (line) lines.set(place, line);
    }
  }
  return places.map((place) => ({ ...place, line: lines.get(place) ?? null }));
}

/** The rows of a file that no CDM row and no reject came from, and that were not excluded. */
export async function untakenRows(
  reader: ManifestReader,
  readings: SourceReads,
  file: string,
  range: Range,
): Promise<SourceRows> {
  const taken = `SELECT _row FROM (SELECT _file, _row FROM ${sourceRowUses(reader)} UNION ALL FROM ${excludedRows(reader)})
    WHERE _file = ${literal(file)} AND _row IS NOT NULL`;
  const rows = await sourceRows(reader, readings, file, `_row NOT IN (${taken})`, range);
  if (rows) return rows;
  throw new ProblemError({
    code: "source_changed",
    message: `${file} is not as the published steps read it, so its rows cannot be matched with the CDM's.`,
    remedy: "Re-run the stale steps.",
  });
}
