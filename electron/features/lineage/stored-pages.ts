import { stat } from "node:fs/promises";
import type { OutputPage, RejectedRow } from "../../../shared/contract/step.ts";
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { ifExists } from "../../platform/files.ts";
import { literal, parquet } from "../../platform/sql.ts";
import { partsOf, rowCount, type StepOutput, type Stored } from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";

export type Range = { offset: number; limit: number };

/** A range of the rows of some files, taken one after another. DuckDB reads only the row groups that hold it. */
async function readRange<File extends Stored, Row>(
  { context, store }: Engine,
  files: File[],
  { offset, limit }: Range,
  columnsOf: (file: File) => string,
): Promise<Row[]> {
  const rows: Row[] = [];
  let first = offset;
  for (const file of files) {
    if (first < file.rows && rows.length < limit) {
      const path = store.path(file.file);
      if (!(await ifExists(stat(path)))) {
        throw new ProblemError({
          code: "stored_rows_gone",
          message: "These rows are no longer in data/store.",
          remedy: "Re-run the step to make them again.",
        });
      }
      rows.push(
        ...(await context.db.all<Row>(`
          SELECT ${columnsOf(file)} FROM ${parquet(path)}
          WHERE file_row_number >= ${first} AND file_row_number < ${first + limit - rows.length}
          ORDER BY file_row_number`)),
      );
    }
    first = Math.max(0, first - file.rows);
  }
  return rows;
}

/** `cdm` is the version that the output was written in, which warren.yaml may since have left. */
export async function outputPage(
  engine: Engine,
  cdm: CdmDefinition,
  output: StepOutput,
  table: string,
  range: Range,
): Promise<OutputPage> {
  const store = new Store(engine.store.folder, cdm);
  const parts = partsOf([output], table);
  const { fields, primaryKey } = cdmTable(cdm, table);
  const rows = await readRange<(typeof parts)[number], { cells: (string | null)[] }>(
    engine,
    parts,
    range,
    (part) => `[${store.fieldsOf(part).map(([, sql]) => `${sql}::VARCHAR`)}] AS cells`,
  );
  return {
    total: rowCount(parts),
    hasIds: primaryKey !== null || fields[0]?.name === "person_id",
    fields: fields.map(({ name, type, references, required }) => ({
      name,
      numeric: type === "integer" || type === "float",
      concept: references === "concept",
      filled:
        Boolean(required) ||
        parts.some(({ columns, constants }) => columns.includes(name) || name in constants),
    })),
    rows: rows.map(({ cells }) => cells),
  };
}

export function rejectsPage(engine: Engine, output: StepOutput, range: Range): Promise<RejectedRow[]> {
  return readRange(
    engine,
    output.rejects,
    range,
    ({ table }) => `${literal(table)} AS "table", _file AS file, line, "column", value, reason`,
  );
}
