// A table of the CDM as the input of a map or a view.

import { tablesOf } from "../../../shared/model/by-domain.ts";
import { cdmTable, sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import { CDM_PREFIX, type Selection, type Source, type TableMap } from "../../../shared/model/project.ts";
import { identifier, parquet } from "../../platform/sql.ts";
import { FILLED_COLUMNS, rowsAndOrigins } from "../../state/store/consumed.ts";
import { partsOf, rowCount, type StepOutput } from "../../state/store/output.ts";
import type { Relation } from "../compiler/relation.ts";
import type { Engine } from "./engine.ts";
import { type InputRows, withoutRows } from "./input-rows.ts";
import { withTrueDates } from "./privacy/date-shift.ts";

/** What a selection reads of the CDM outside a run: the published rows, without those that it wrote itself. */
export function publishedFor({ options }: Engine, selection: Selection): StepOutput[] {
  const own = "table" in selection ? tablesOf(selection as TableMap) : [];
  return options.published
    .filter(({ stepFile }) => stepFile !== null)
    .map((output) =>
      output.stepFile === selection.at.file
        ? { ...output, parts: output.parts.filter(({ table }) => !own.includes(table)) }
        : output,
    );
}

/** The rows that `earlier` wrote, in the order written. Each keeps the source file and row that it was made from. */
export async function cdmRows(
  engine: Engine,
  table: string,
  earlier: StepOutput[],
  schemaOnly: boolean,
): Promise<InputRows> {
  const { store, context, options } = engine;
  // Post-automation fills these in after the last step, so they are left out rather than read as empty.
  const fields = cdmTable(engine.cdm, table).fields.filter(
    ({ name }) => !FILLED_COLUMNS.some((filled) => filled.table === table && filled.column === name),
  );
  const relation: Relation = {
    label: `${CDM_PREFIX}${table}`,
    columns: new Map(fields.map((field) => [field.name, { type: sqlTypeOf(field) }])),
    absent: false,
    faulty: [],
    fansOut: false,
    grouped: false,
    files: [],
  };
  const parts = partsOf(earlier, table);
  if (schemaOnly || parts.length === 0) return withoutRows(relation, schemaOnly);

  const selects = parts.map((part, position) => {
    const place = `file_row_number + ${rowCount(parts.slice(0, position))}`;
    const values = store.fieldsOf(part).map(([name, sql]) => `${sql} AS ${identifier(name)}`);
    return `SELECT ${place} AS _k, ${place} AS _n, _file::VARCHAR AS _file, _row, ${values} FROM ${parquet(store.path(part.file))}`;
  });
  const sample = options.sampleRows ? ` WHERE _k < ${options.sampleRows}` : "";
  // The comment makes the text of a query name its rows, so that it can serve as a cache key.
  const stored = `(/* ${rowsAndOrigins(parts)} */ FROM (${selects.join(" UNION ALL ")})${sample})`;
  // A privacy policy shifts the dates that the reading map writes, so it must not be given shifted ones.
  const sql = withTrueDates(engine, earlier, cdmTable(engine.cdm, table), stored);
  const files = await context.db.all<{ _file: string }>(
    `SELECT DISTINCT _file FROM ${stored} ORDER BY _file`,
  );
  return {
    relation: { ...relation, files: files.map(({ _file }) => _file) },
    sql: () => sql,
    records: Math.min(rowCount(parts), options.sampleRows ?? Infinity),
    rejects: [],
  };
}

/** The sources that the CDM rows which a map reads came from, as far as they are still what `earlier` read. */
export async function sourcesBehind(
  engine: Engine,
  map: Selection,
  earlier: StepOutput[],
): Promise<Source[]> {
  const { project, resolver } = engine;
  const all = project.steps.flatMap(({ maps }) => maps);
  const tables = new Set((map as TableMap).reads);
  const writers = new Set<TableMap>();
  for (const table of tables) {
    for (const writer of all.filter((other) => tablesOf(other).includes(table))) {
      writers.add(writer);
      for (const further of writer.reads ?? []) tables.add(further);
    }
  }
  if (writers.size === 0) return [];
  const now = await resolver.fingerprintOf([...writers]);
  return resolver.dependenciesOf([...writers]).sources.filter(({ name }) => {
    const key = `source:${name}`;
    return earlier.every(({ madeFrom }) => !(key in madeFrom) || madeFrom[key] === now[key]);
  });
}
