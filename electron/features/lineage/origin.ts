// Leads from a CDM row to the source row that it was made from.
import { tablesOf } from "../../../shared/model/by-domain.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { PublishedRowSource, RowOrigin, StoredRow } from "../../../shared/model/lineage.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { fillsOf } from "../../state/store/output.ts";
import { findDerivedFrom } from "./derived-from.ts";
import type { ManifestReader } from "./manifest-reader.ts";
import { equalsInteger } from "./row-filter.ts";
import { readingsByFile, type SourceReads } from "./source-reads.ts";
import { sourceRows, withLines } from "./source-rows.ts";
import { idFieldOf, STORED_ROW, storedRows } from "./stored-rows.ts";

type Values = (string | null)[];

/** Null if the manifest has no such row. */
export async function traceRow(
  reader: ManifestReader,
  readings: SourceReads,
  stored: StoredRow,
): Promise<RowOrigin | null> {
  const output = reader.outputs.find(({ parts }) => parts.some(({ file }) => file === stored.part));
  const part = output?.parts.find(({ file }) => file === stored.part);
  if (!output || !part || stored.index >= part.rows) return null;
  const { table } = part;
  const stepId = output.shape.id;
  const one = `(FROM ${storedRows(reader, table, [part])} WHERE _index = ${stored.index})`;
  const { id, file, row } = await reader.db.one<Pick<RowOrigin, "id" | "file" | "row">>(
    `SELECT _id AS id, _file AS file, _row AS row FROM ${one}`,
  );
  const ways = (readingsByFile(readings).get(file ?? "") ?? [])
    .flatMap(({ routes }) => routes)
    .filter((route) => route.stepId === stepId && tablesOf(route.map).includes(table))
    .map(({ way }) => way);
  const source =
    file === null ? null : await sourceRows(reader, readings, file, `_row = ${row}`, { offset: 0, limit: 1 });
  return {
    table,
    id,
    stepId,
    runId: output.runId,
    file,
    row,
    line: source?.rows[0]?.line ?? null,
    grouped: ways.includes("grouped") && !ways.includes("direct"),
    source,
    derivedFrom: output.stepFile === null ? await findDerivedFrom(reader, readings, table, one) : null,
  };
}

/**
 * Finds the stored row behind each of some rows that were read from a published table, where they may since have
 * been edited or reordered. Each has all the table's fields as text. One that matches no stored row gives null.
 */
export async function locatePublishedRows(
  reader: ManifestReader,
  readings: SourceReads,
  table: string,
  published: Values[],
): Promise<(PublishedRowSource | null)[]> {
  if (published.length === 0) return [];
  const { cdm, outputs, db } = reader;
  const names = cdmTable(cdm, table).fields.map(({ name }) => name);
  // Post-automation fills these in after the step has stored its rows.
  const filled = fillsOf(outputs, table).map(({ column }) => column);
  const compared = names.filter((name) => !filled.includes(name));
  const comparedOf = (values: Values): Values => compared.map((name) => values[names.indexOf(name)] ?? null);
  const idField = idFieldOf(cdm, table);
  const idOf = (values: Values): string | null => values[names.indexOf(idField ?? "")] ?? null;

  const cells = `[${compared.map((name) => `${identifier(name)}::VARCHAR`)}]`;
  const conditions = published.map((values) =>
    idField
      ? equalsInteger(identifier(idField), idOf(values) ?? "")
      : `cells IS NOT DISTINCT FROM [${comparedOf(values).map((value) => (value === null ? "NULL" : literal(value)))}]`,
  );
  type Candidate = Pick<RowOrigin, "id" | "file" | "row"> & { stored: StoredRow; cells: Values };
  const found = await db.all<Candidate>(`
    SELECT _id AS id, _file AS file, _row AS row, ${STORED_ROW} AS stored, cells
    FROM (SELECT *, ${cells} AS cells FROM ${storedRows(reader, table)}) WHERE ${conditions.join(" OR ")}
    QUALIFY row_number() OVER (PARTITION BY cells ORDER BY _position) <= ${published.length} ORDER BY _position`);
  const candidates = await withLines(reader, readings, found);
  const unused = new Set(candidates);
  return published.map((values) => {
    const wanted = JSON.stringify(comparedOf(values));
    // Identical rows are taken in order, so that each leads to its own source row.
    const equal = unused.values().find((candidate) => JSON.stringify(candidate.cells) === wanted);
    const match = equal ?? candidates.find(({ id }) => id !== null && id === idOf(values));
    if (!match) return null;
    if (equal) unused.delete(equal);
    return { stored: match.stored, file: match.file, row: match.row, line: match.line, edited: !equal };
  });
}
