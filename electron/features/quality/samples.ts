import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { CheckSamples } from "../../../shared/model/check.ts";
import { mistypedName, type Probe, value } from "./check.ts";
import { violation } from "./count.ts";
import { Lookups } from "./lookups.ts";
import type { CdmUnderCheck } from "./subject.ts";

/** The first violating rows of each probe. */
export function sampleRows(subject: CdmUnderCheck, probes: Probe[], limit: number): Promise<CheckSamples[]> {
  const lookups = new Lookups(subject, probes);
  return Promise.all(
    probes.map(async (probe) => {
      const { table, only, distinct } = probe;
      const columns = cdmTable(subject.published.cdm, table).fields.map(({ name }) => name);
      // Where source values are counted, one row for each shows more than many rows of the first.
      const once = distinct && distinct !== "person_id";
      const firsts = `
        SELECT ${once ? "min(t._row)" : "t._row"} AS _row FROM ${await lookups.from(table, probe.joins ?? [])}
        WHERE ${violation(probe)} ${only ? `AND ${value(only.field)} = ${only.value}` : ""}
        ${once ? `GROUP BY ${value(distinct)}` : ""} ORDER BY 1 LIMIT ${limit}`;
      const rows = await subject.context.db.all<{
        row: number;
        writer: number | null;
        cells: (string | null)[];
      }>(`
        SELECT t._row AS "row", ${await subject.writerOf(table)} AS writer,
          [${columns.map((name) => `coalesce(${value(mistypedName(name))}, ${value(name)}::VARCHAR)`)}] AS cells
        FROM ${await subject.rowsOf(table)} AS t WHERE t._row IN (${firsts}) ORDER BY 1`);
      const writers = subject.published.writers(table);
      return {
        table,
        columns,
        rows: rows.map(({ row, writer, cells }) => ({
          row,
          step: writers[writer ?? -1]?.step ?? null,
          values: cells,
          source: null,
        })),
      };
    }),
  );
}
