import type { InputProfile, ValueCount } from "../../../shared/model/design.ts";
import type { Input, Selection } from "../../../shared/model/project.ts";
import { columnExpression } from "../../../shared/model/sql-names.ts";
import { type CompileInputs, compile } from "../../engine/compiler/compilation.ts";
import { selectRows } from "../../engine/compiler/selection.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { inputRows, runSelection } from "../../engine/executor/views.ts";
import { profileSource } from "../../inputs/sources/profile.ts";
import { literal } from "../../platform/sql.ts";

const MOST_VALUES = 100;

export async function profileInput(engine: Engine, input: Input, namesOnly: boolean): Promise<InputProfile> {
  // This runs for a source too, because it reports why the source cannot be read.
  const schemaOnly = (await inputRows(engine, input, new Set(), true)).relation;
  if (namesOnly || input.kind !== "source" || schemaOnly.absent) {
    const columns = [...schemaOnly.columns.keys()].map((name) => ({
      name,
      sql: columnExpression(name),
      profile: null,
    }));
    return { columns, rows: null, malformed: 0, complete: true };
  }
  const source = engine.resolver.settled(input.source);
  const files = await engine.resolver.filesOf(source);
  const { columns, ...facts } = await profileSource(engine.context, source, files, engine.options.sampleRows);
  return {
    ...facts,
    columns: columns.map(({ name, fillRate, distinct, frequent }) => ({
      name,
      sql: columnExpression(name),
      profile: { fillRate, distinct, frequent },
    })),
  };
}

/** The commonest values of a part's only column, as text. */
export function countValues(engine: Engine, part: Selection): Promise<ValueCount[]> {
  const [column] = part.columns;
  if (column?.kind !== "expression") return Promise.resolve([]);
  const values = (inputs: CompileInputs) =>
    compile(inputs, (compilation) => {
      const { compiler } = selectRows(compilation, part);
      const { sql } = compiler.text(column.value, column.name);
      return { rows: compiler.builder.select("values", { value: sql }, { where: `${sql} IS NOT NULL` }) };
    });
  return runSelection(engine, { selection: part, compile: values }, ({ plan, sql }) =>
    engine.context.db.all<ValueCount>(
      `SELECT value, count(*) AS count FROM (${sql(plan.rows)}) GROUP BY value ORDER BY count DESC, value LIMIT ${MOST_VALUES}`,
    ),
  );
}

export async function rankCodeSystems(
  engine: Engine,
  codes: string[],
): Promise<{ system: string; holds: number }[]> {
  const vocabulary = await engine.vocabulary();
  if (!vocabulary) return [];
  const found =
    codes.length === 0
      ? []
      : await engine.context.db.all<{ system: string; holds: number }>(`
          SELECT vocabulary_id AS system, count(DISTINCT concept_code) AS holds FROM ${await vocabulary.table("concept")}
          WHERE concept_code IN (${codes.map(literal)}) GROUP BY system`);
  return vocabulary.systems
    .map((system) => found.find((one) => one.system === system) ?? { system, holds: 0 })
    .sort((a, b) => b.holds - a.holds);
}
