import type { Column, Selection } from "../../../shared/model/project.ts";
import { columnValue } from "../../engine/compiler/columns.ts";
import { selectRows } from "../../engine/compiler/selection.ts";
import { allEnded } from "../../platform/concurrency.ts";
import type { ManifestReader } from "../lineage/manifest-reader.ts";
import type { Directive } from "./code-occurrences.ts";
import { fieldsFilledBy } from "./domains.ts";
import { runPart } from "./partial-run.ts";

/** The source rows for which a column gives a concept, whether or not a rule then drops them. */
async function rowsWithConcept(reader: ManifestReader, whole: Selection, column: Column): Promise<string> {
  const { rows } = await runPart(reader, {
    key: ["rows with a concept", column.name],
    selection: { ...whole, where: undefined, unique: undefined },
    columns: [column],
    build(compilation, selection) {
      const { compiler } = selectRows(compilation, selection);
      const { sql } = columnValue(compiler, column, { kind: "integer", type: "BIGINT", lenient: true });
      return {
        rows: compiler.builder.select("concepts", { _file: "_file::VARCHAR", _row: "_row", id: sql }),
      };
    },
    queries: ({ rows: node }: { rows: string }, sql) => ({
      rows: `SELECT _file, _row FROM (${sql(node)}) GROUP BY ALL HAVING bool_and(coalesce(id, 0) <> 0)`,
    }),
  });
  return rows;
}

/**
 * A relation of the (_file, _row) that get a concept even where a directive finds none, because an expression falls back
 * on something else in every field that the directive fills. Null if there can be no such row.
 */
export async function filledRows(
  reader: ManifestReader,
  site: { selection: Selection; directive: Directive },
): Promise<string | null> {
  const fields = fieldsFilledBy(reader.engine.project, site);
  const computed = fields.flatMap((field) => field.computed ?? []);
  if (fields.length === 0 || computed.length < fields.length) return null;
  const distinct = [...new Map(computed.map((one) => [one.column, one])).values()];
  const rows = await allEnded(
    distinct.map(({ selection, column }) => rowsWithConcept(reader, selection, column)),
  );
  return `(${rows.map((relation) => `FROM ${relation}`).join(" INTERSECT ")})`;
}
