import type { CdmField } from "../../../shared/model/cdm.ts";
import { cdmTable, SQL_TYPES } from "../../../shared/model/cdm-definition.ts";
import type { Column, TableMap } from "../../../shared/model/project.ts";
import { isRequiredConcept } from "../../inputs/project/rules.ts";
import { identifier } from "../../platform/sql.ts";
import type { Engine } from "../executor/engine.ts";
import { columnValue } from "./columns.ts";
import type { Target } from "./conversion.ts";
import { ORDER } from "./expression/tree.ts";
import { type Check, check, firstProblem, type Slot } from "./query-builder.ts";
import type { Relation } from "./relation.ts";
import { findWinners, type SelectionOptions, selectRows } from "./selection.ts";
import type { Values } from "./values.ts";

export type MapQuery = {
  /** In source order: `columns`, `_n`, `_file`, `_row`, `_problem`, `_cut`, `_raised`, and for an index `_key`. */
  sql: string;
  columns: string[];
  constants: Record<string, number>;
  /** With `unique` and an index: the (_key, _winner) of the rows that lost. `sql` then has `_winner` too. */
  losers: string | null;
  relation: Relation;
  fansOut: boolean;
  strays: string[];
};

/** Cutting these would change their meaning, so text that is too long is a problem row. */
const CODED = /^(state|zip|npi|dea|lot_number|measurement_time|term_exists|offset|cdm_version|.*_id)$/;

const INTEGER = /^-?\d{1,9}$/;

type Tally = { checks: Check[]; cut: string[]; raised: string[] };

function targetOf(field: CdmField): Target | undefined {
  return field.type === "text" ? undefined : { kind: field.type, type: SQL_TYPES[field.type] };
}

function fitText(slot: Slot, field: CdmField, tally: Tally): string {
  if (!field.length) return slot.sql;
  // Counting bytes is free, and rules out nearly every value.
  const tooLong = `CASE WHEN strlen(${slot.sql}) > ${field.length} THEN length(${slot.sql}) > ${field.length} ELSE false END`;
  if (CODED.test(field.name)) {
    tally.checks.push(
      check(
        tooLong,
        slot.name,
        slot.sql,
        `is longer than the ${field.length} characters that ${field.name} holds`,
      ),
    );
    return slot.sql;
  }
  tally.cut.push(tooLong);
  return `CASE WHEN strlen(${slot.sql}) > ${field.length} THEN left(${slot.sql}, ${field.length}) ELSE ${slot.sql} END`;
}

async function fieldValue(
  values: Values,
  map: TableMap,
  field: CdmField,
  written: Column,
  tally: Tally,
): Promise<string> {
  const target = targetOf(field);
  // In a text field, 007 is not 7.
  const digits = !target && written.kind === "expression" && /^[\d.]+$/.test(written.value.text);
  const column: Column = digits ? { ...written, kind: "constant", value: written.value.text } : written;
  const value = await columnValue(values, column, target);
  const slot = target ? value : values.asText(value);
  tally.checks.push(...slot.checks);
  let sql = slot.sql;

  if (column.kind === "expression" && column.notBefore) {
    const floor = await values.expression(column.notBefore, field.name, target, true);
    tally.checks.push(...floor.checks);
    tally.raised.push(`coalesce(${sql} < ${floor.sql}, false)`);
    sql = `CASE WHEN ${sql} < ${floor.sql} THEN ${floor.sql} ELSE ${sql} END`;
  }
  const byConcept =
    column.kind === "joined" &&
    map.joins.some(({ alias, kind }) => alias === column.alias && kind === "concept");
  if (isRequiredConcept(field) && byConcept) return `coalesce(${sql}, 0)`;
  if (field.required)
    tally.checks.push(
      check(`${slot.sql} IS NULL`, slot.name, "NULL", `cannot fill the required field ${field.name}`),
    );
  if (field.type === "datetime") return `date_trunc('second', ${sql})::TIMESTAMP`;
  // Adding zero turns -0 into 0.
  if (field.type === "float") return `${sql} + 0::DOUBLE`;
  return target ? sql : fitText({ ...slot, sql }, field, tally);
}

/** Compiles a map to the query that gives its rows, short of their generated ids. */
export async function compileMap(
  engine: Engine,
  map: TableMap,
  options: SelectionOptions,
): Promise<MapQuery> {
  const values = await selectRows(engine, map, options);
  const { frame } = values;
  const tally: Tally = { checks: [], cut: [], raised: [] };
  const bookkeeping = ["_n", "_file", "_row"];

  const key = map.indexKey && (await values.text(map.indexKey, "store_index_map"));
  if (key) bookkeeping.push(`${key.sql} AS _key`);
  let losers: string | null = null;
  if (map.unique) {
    const found = await findWinners(values, map.unique, key);
    frame.keep(found.wins, []);
    if (key) {
      losers = found.losers;
      bookkeeping.push(`${frame.inputRow} AS _winner`);
    }
  }

  const fields = new Map<string, string>();
  const constants: Record<string, number> = {};
  for (const field of cdmTable(engine.cdm, map.table).fields) {
    const column = map.columns.find(({ name }) => name === field.name);
    if (!column) {
      if (isRequiredConcept(field)) constants[field.name] = 0;
    } else if (
      field.type === "integer" &&
      !field.primaryKey &&
      column.kind === "expression" &&
      !column.notBefore &&
      INTEGER.test(column.value.text)
    ) {
      constants[field.name] = Number(column.value.text);
    } else {
      const sql = await options.attempt(() => fieldValue(values, map, field, column, tally));
      if (sql) fields.set(field.name, sql);
    }
  }

  const selected = [
    ...[...fields].map(([name, sql]) => `${sql} AS ${identifier(name)}`),
    ...(options.dry
      ? Object.entries(constants).map(([name, value]) => `${value} AS ${identifier(name)}`)
      : []),
    ...bookkeeping,
    `${tally.cut.map((tooLong) => `(${tooLong})::UTINYINT`).join(" + ") || "0::UTINYINT"} AS _cut`,
    `(${tally.raised.join(" OR ") || "false"})::UTINYINT AS _raised`,
    `${firstProblem([...frame.rowChecks, ...tally.checks, ...(key?.checks ?? [])])} AS _problem`,
  ];
  const { relation, fansOut, strays } = frame;
  return {
    sql: frame.select(selected, `ORDER BY ${ORDER}`),
    columns: [...fields.keys()],
    constants,
    losers,
    relation,
    fansOut,
    strays,
  };
}
