import type { CdmField } from "../../../shared/model/cdm.ts";
import { isConceptField, isRowIdField } from "../../../shared/model/cdm.ts";
import { cdmTable, sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { Column, TableMap } from "../../../shared/model/project.ts";
import { isRequiredConcept } from "../../inputs/project/rules.ts";
import { identifier } from "../../platform/sql.ts";
import { type Check, firstProblem } from "./checks.ts";
import { columnValue } from "./columns.ts";
import { type Compiled, type CompileInputs, compile } from "./compilation.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { roundedIdChecks, textKey } from "./keys.ts";
import { ORDER, type Plan } from "./plan.ts";
import type { ColumnRef } from "./query-builder.ts";
import { resolveColumn } from "./scope.ts";
import { keepUnique, selectRows } from "./selection.ts";
import { pathsIn } from "./usage.ts";

/**
 * `rows` are in source order, and have `columns`, `_n`, `_file`, `_row`, `_problem`, `_cut`, `_raised`, `_missed`,
 * and for an index map `_key`. They have no generated ids yet.
 */
export type MapPlan = Plan & {
  columns: string[];
  /** Fields with one value throughout, which `rows` leaves out. */
  constants: Record<string, number>;
  /** With `unique` and an index map: the node of the (_key, _winner) of the rows that lost. `rows` then has `_winner` too. */
  losers: string | null;
  fansOut: boolean;
};

/** Cutting these would change their meaning, so text that is too long is a problem row. */
const CODED = /^(state|zip|npi|dea|lot_number|measurement_time|term_exists|offset|cdm_version|.*_id)$/;
const HOLDS_ID = /^(.*_id|npi|(person|provider|care_site|location)_source_value)$/;
const INTEGER = /^-?\d{1,9}$/;

/** Conditions on a row, gathered from all its fields. */
type Findings = { checks: Check[]; cut: string[]; raised: string[] };

function fitText(
  compiler: ExpressionCompiler,
  text: ColumnRef,
  { name, length }: CdmField,
  findings: Findings,
): string {
  const { sql } = text;
  if (!length) return sql;
  // Counting bytes is free, and rules out nearly every value.
  const tooLong = `CASE WHEN strlen(${sql}) > ${length} THEN length(${sql}) > ${length} ELSE false END`;
  if (CODED.test(name)) {
    const reason = `is longer than the ${length} characters that ${name} holds`;
    findings.checks.push(compiler.builder.check(tooLong, [text], reason));
    return sql;
  }
  findings.cut.push(tooLong);
  return `CASE WHEN strlen(${sql}) > ${length} THEN left(${sql}, ${length}) ELSE ${sql} END`;
}

function fieldValue(
  compiler: ExpressionCompiler,
  map: TableMap,
  field: CdmField,
  written: Column,
  findings: Findings,
): string {
  const { builder } = compiler;
  // A 32-bit id is read with 64 bits first, so that one past the limit can be told from one that is no number.
  const narrowed = isRowIdField(field) && !field.bigint && written.kind !== "joined";
  const target =
    field.type === "text" ? undefined : { kind: field.type, type: narrowed ? "BIGINT" : sqlTypeOf(field) };
  // In a text field, 007 is not 7.
  const digits = !target && written.kind === "expression" && /^[\d.]+$/.test(written.value.text);
  const column: Column = digits ? { ...written, kind: "constant", value: written.value.text } : written;
  const value = columnValue(compiler, column, target);
  const typed = target ? value : compiler.asText(value);
  if (HOLDS_ID.test(field.name) && !isConceptField(field) && column.kind === "expression") {
    const read = pathsIn(builder.compilation.inputs.trees, column).map((path) =>
      resolveColumn(builder, path, column.at),
    );
    findings.checks.push(...roundedIdChecks(builder, read, column.at));
  }
  findings.checks.push(...typed.checks);

  let { sql } = typed;
  if (column.kind === "expression" && column.notBefore) {
    const floor = compiler.expression(column.notBefore, field.name, target, true);
    findings.checks.push(...floor.checks);
    findings.raised.push(`coalesce(${sql} < ${floor.sql}, false)`);
    sql = `CASE WHEN ${sql} < ${floor.sql} THEN ${floor.sql} ELSE ${sql} END`;
  }
  const byConcept =
    column.kind === "joined" &&
    map.joins.some(({ alias, kind }) => alias === column.alias && kind === "concept");
  if (isRequiredConcept(field) && byConcept) return `coalesce(${sql}, 0)`;
  if (field.required)
    findings.checks.push(
      builder.check(`${typed.sql} IS NULL`, [typed], `cannot fill the required field ${field.name}`),
    );
  if (narrowed) {
    const reason = `is beyond 2,147,483,647, the limit of ${field.name}; 'ids: bigint' in warren.yaml raises it`;
    findings.checks.push(builder.check(`${sql} NOT BETWEEN -2147483648 AND 2147483647`, [typed], reason));
    return `TRY_CAST(${sql} AS INTEGER)`;
  }
  if (field.type === "datetime") return `date_trunc('second', ${sql})::TIMESTAMP`;
  // Adding zero turns -0 into 0.
  if (field.type === "float") return `${sql} + 0::DOUBLE`;
  return target ? sql : fitText(compiler, { ...typed, sql }, field, findings);
}

/** The whole number that a field holds in every row, if it does. */
function constantOf(field: CdmField, column: Column | undefined): number | undefined {
  if (!column) return isRequiredConcept(field) ? 0 : undefined;
  const isPlain =
    field.type === "integer" && !field.primaryKey && column.kind === "expression" && !column.notBefore;
  return isPlain && INTEGER.test(column.value.text) ? Number(column.value.text) : undefined;
}

export function compileMap(inputs: CompileInputs, map: TableMap): Compiled<MapPlan> {
  return compile(inputs, (compilation) => {
    const { compiler } = selectRows(compilation, map);
    const { builder } = compiler;
    const key = map.indexKey && textKey(compiler, map.indexKey, "store_index_map");
    const lost = map.unique && keepUnique(compiler, map.unique, key);
    const losers = (key && lost) || null;

    const findings: Findings = { checks: [], cut: [], raised: [] };
    const fields = new Map<string, string>();
    const constants: Record<string, number> = {};
    for (const field of cdmTable(inputs.cdm, map.table).fields) {
      const { name } = field;
      const column = map.columns.find((candidate) => candidate.name === name);
      const constant = constantOf(field, column);
      if (constant !== undefined) constants[name] = constant;
      else if (column)
        compilation.attempt(name, () => fields.set(name, fieldValue(compiler, map, field, column, findings)));
    }

    const output = {
      ...Object.fromEntries([...fields].map(([name, sql]) => [identifier(name), sql])),
      _n: "_n",
      _file: "_file",
      _row: "_row",
      ...(key && { _key: key.sql }),
      ...(losers && { _winner: builder.inputRow }),
      _cut: findings.cut.map((tooLong) => `(${tooLong})::UTINYINT`).join(" + ") || "0::UTINYINT",
      _raised: `(${findings.raised.join(" OR ") || "false"})::UTINYINT`,
      _missed: builder.missed.join(" OR ") || "false",
      _problem: firstProblem([...(key?.checks ?? []), ...builder.rowChecks, ...findings.checks]),
    };
    const rows = builder.select("mapped", output, { orderBy: [ORDER] });
    return { rows, columns: [...fields.keys()], constants, losers, fansOut: builder.fansOut };
  });
}
