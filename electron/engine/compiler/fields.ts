import type { CdmField } from "../../../shared/model/cdm.ts";
import { isConceptField, isRowIdField } from "../../../shared/model/cdm.ts";
import { sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { Column, TableMap } from "../../../shared/model/project.ts";
import { isRequiredConcept } from "../../inputs/project/rules.ts";
import type { Check } from "./checks.ts";
import { columnValue } from "./columns.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { roundedIdChecks } from "./key-forms.ts";
import type { ColumnRef } from "./query-builder.ts";
import { resolveColumn } from "./scope.ts";
import { pathsIn } from "./usage.ts";

/** Truncating these fields would change their meaning, so text that is too long is a problem row. */
const CODED = /^(state|zip|npi|dea|lot_number|measurement_time|term_exists|offset|cdm_version|.*_id)$/;
const HOLDS_ID = /^(.*_id|npi|(person|provider|care_site|location)_source_value)$/;
const INTEGER = /^-?\d{1,9}$/;

/** Conditions on a row, gathered from all its fields. */
export type Findings = { checks: Check[]; cut: string[]; raised: string[] };

function fitText(
  compiler: ExpressionCompiler,
  text: ColumnRef,
  { name, length }: CdmField,
  findings: Findings,
): string {
  const { sql } = text;
  if (!length) return sql;
  // The length in bytes is cheap to get, and shows that nearly every value fits.
  const tooLong = `CASE WHEN strlen(${sql}) > ${length} THEN length(${sql}) > ${length} ELSE false END`;
  if (CODED.test(name)) {
    const reason = `is longer than the ${length} characters that ${name} holds`;
    findings.checks.push(compiler.builder.check(tooLong, [text], reason));
    return sql;
  }
  findings.cut.push(tooLong);
  return `CASE WHEN strlen(${sql}) > ${length} THEN left(${sql}, ${length}) ELSE ${sql} END`;
}

/** The SQL of a field. */
export function fieldValue(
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
  const { trees } = builder.compilation.inputs;
  // A concept is often chosen by a result, which may be written in scientific notation.
  if (
    HOLDS_ID.test(field.name) &&
    column.kind === "expression" &&
    (!isConceptField(field) || trees.known(column.value)?.kind === "column")
  ) {
    const read = pathsIn(trees, column).map((path) => resolveColumn(builder, path, column.at));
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
  if (isRequiredConcept(field) && (byConcept || column.name === "concept")) return `coalesce(${sql}, 0)`;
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
export function constantOf(field: CdmField, column: Column | undefined): number | undefined {
  if (!column) return isRequiredConcept(field) ? 0 : undefined;
  const isPlain =
    field.type === "integer" && !field.primaryKey && column.kind === "expression" && !column.notBefore;
  return isPlain && INTEGER.test(column.value.text) ? Number(column.value.text) : undefined;
}
