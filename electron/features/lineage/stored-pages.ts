// Pages of the rows and rejects that a step stored, for its Output and Rejects tabs.
import type { FoundRow, OutputFilter, OutputPage, RejectedRow } from "../../../shared/contract/step.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import { partsOf, rowCount, type StepOutput } from "../../state/store/output.ts";
import { allOf, type ManifestReader } from "./manifest-reader.ts";
import { conditionFor, equalsInteger } from "./row-filter.ts";
import { idFieldOf, STORED_ROW, storedRows } from "./stored-rows.ts";

export type Range = { offset: number; limit: number };

/** DuckDB reads only the row groups that hold these positions, however deep the page lies. */
const within = ({ offset, limit }: Range): string =>
  `_position >= ${offset} AND _position < ${offset + limit}`;

export async function outputPage(
  reader: ManifestReader,
  output: StepOutput,
  table: string,
  range: Range,
  filter?: OutputFilter,
): Promise<OutputPage> {
  const { db, cdm } = reader;
  const parts = partsOf([output], table);
  const { fields } = cdmTable(cdm, table);
  const all = storedRows(reader, table, parts);
  let [total, wanted] = [rowCount(parts), within(range)];
  if (filter) {
    const matches = db.scratchName("matches");
    const condition = await conditionFor(reader, table, parts, filter);
    total = await db.run(`CREATE TABLE ${matches} AS SELECT _position FROM ${all} WHERE ${condition}`);
    const page = await db.all<{ _position: number }>(
      `FROM ${matches} ORDER BY _position LIMIT ${range.limit} OFFSET ${range.offset}`,
    );
    wanted = page.length > 0 ? `_position IN (${page.map(({ _position }) => _position)})` : "false";
  }
  return {
    total,
    idField: idFieldOf(cdm, table),
    fields: fields.map(({ name, type, references, required }) => ({
      name,
      numeric: type === "integer" || type === "float",
      concept: references === "concept",
      filled:
        Boolean(required) ||
        parts.some(({ columns, constants }) => columns.includes(name) || name in constants),
    })),
    rows: await db.all(`
      SELECT ${STORED_ROW} AS stored, [${fields.map(({ name }) => `${identifier(name)}::VARCHAR`)}] AS "values"
      FROM ${all} WHERE ${wanted} ORDER BY _position`),
  };
}

/** The row with an id, whichever step wrote it. */
export async function findRow(reader: ManifestReader, table: string, id: string): Promise<FoundRow | null> {
  const field = idFieldOf(reader.cdm, table);
  if (!field) return null;
  for (const output of reader.outputs) {
    const [found] = await reader.db.all<Omit<FoundRow, "stepId">>(`
      SELECT ${STORED_ROW} AS stored, _position AS position FROM ${storedRows(reader, table, partsOf([output], table))}
      WHERE ${equalsInteger(identifier(field), id)} ORDER BY _position LIMIT 1`);
    if (found) return { ...found, stepId: output.shape.id };
  }
  return null;
}

export async function rejectsPage(
  { db, store }: ManifestReader,
  output: StepOutput,
  range: Range,
): Promise<RejectedRow[]> {
  const files = output.rejects.filter(({ rows }) => rows > 0);
  if (files.length === 0) return [];
  const selects = files.map(
    ({ table, file }, nth) => `
      SELECT ${literal(table)} AS "table", _file AS file, line, "column", value, reason,
        file_row_number + ${rowCount(files.slice(0, nth))} AS _position FROM ${parquet(store.path(file))}`,
  );
  return db.all(
    `SELECT * EXCLUDE _position FROM ${allOf(selects, "")} WHERE ${within(range)} ORDER BY _position`,
  );
}
