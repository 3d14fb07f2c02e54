import { fieldsOfColumn, NEUTRAL_FIELDS } from "../../../shared/model/by-domain.ts";
import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { PreviewRows, ProblemRow } from "../../../shared/model/design.ts";
import type { Input, Selection, TableMap } from "../../../shared/model/project.ts";
import { compileSelection } from "../../engine/compiler/compile.ts";
import { CONCEPT_COLUMNS } from "../../engine/compiler/concept-join.ts";
import type { TablePlan } from "../../engine/compiler/map-plan.ts";
import { sideColumn } from "../../engine/compiler/relation.ts";
import type { PartPlan } from "../../engine/compiler/view-plan.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import type { InputRows } from "../../engine/executor/input-rows.ts";
import { accountFor } from "../../engine/executor/ledger.ts";
import { fieldsOfPlan, loadMapRows } from "../../engine/executor/load-map.ts";
import { MapRows } from "../../engine/executor/map-rows.ts";
import { MapPolicy } from "../../engine/executor/privacy/map-policy.ts";
import { scratchRegister } from "../../engine/executor/stable-ids.ts";
import { runSelection } from "../../engine/executor/views.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { isInline } from "./faults.ts";
import type { Lookups } from "./lookups.ts";
import { isTableMap } from "./outline.ts";

const ROWS_SHOWN = 50;
const CHARACTERS_SHOWN = 200;

/** A view's part in the shape of a map's rows, as if a map used all its columns. */
function asMapRows({ fansOut, files, faulty }: PartPlan["shape"], sql: string): string {
  const added = [
    ...(fansOut ? [] : ["row_number() OVER () AS _n"]),
    ...(files.length === 1 ? [`${literal(`${files[0]}`)} AS _file`] : []),
    `coalesce(${[...faulty.map((name) => sideColumn("problem", name)), "NULL::VARCHAR"]}) AS _problem`,
  ];
  return `SELECT *, ${added}, 0 AS _cut, 0 AS _raised, false AS _missed, false AS _doubtful_miss FROM (${sql})`;
}

/** A table's fields. For `by_domain`: each row's table, then the columns as the map names them. */
function shownFields(engine: Engine, map: TableMap, tables: TablePlan[]): [name: string, sql: string][] {
  if (!map.routes) return tables.flatMap((table) => fieldsOfPlan(engine, table));
  const byTable = (sql: (table: TablePlan) => string | undefined): string =>
    `CASE _table ${tables.map((table, position) => `WHEN ${position} THEN (${sql(table) ?? "NULL"})::VARCHAR`).join(" ")} END`;
  const filled = (name: string) => (table: TablePlan) => {
    const field = fieldsOfColumn(name, cdmTable(engine.cdm, table.table)).at(-1);
    return fieldsOfPlan(engine, table).find(([own]) => own === field?.name)?.[1];
  };
  const columns = map.columns.toSorted((a, b) => a.at.line - b.at.line);
  return [
    ["table", byTable(({ table }) => literal(table))],
    ...columns.map(({ name }): [string, string] => [name, byTable(filled(name))]),
  ];
}

function joinedNames({ joins }: Selection, inputs: Map<Input, InputRows>): string[] {
  return joins
    .filter((join) => !isInline(join))
    .flatMap((join) => {
      const own = join.kind === "lookup" ? ["id"] : Object.keys(CONCEPT_COLUMNS);
      const names = join.kind === "rows" ? [...(inputs.get(join.input)?.relation.columns.keys() ?? [])] : own;
      return names.map((name) => `${join.alias}.${name}`);
    });
}

/** Runs a map or a part as a run would, but into scratch tables, and reads back the first rows. */
export async function previewRows(
  engine: Engine,
  { selection, indexOf, pending }: Lookups<Selection>,
): Promise<Omit<PreviewRows, "complete" | "caveats">> {
  const { db } = engine.context;
  const { privacy } = engine.environment;
  // A preview leaves out the rows that lead to excluded people. It shows the rest as mapped, and so needs no secret.
  const policy =
    privacy && isTableMap(selection)
      ? await MapPolicy.prepare(
          engine,
          { map: selection, earlier: [], stem: "" },
          { ...privacy, pseudonymize: false, shiftDates: null },
        )
      : null;
  return runSelection(engine, { selection, compile: compileSelection, indexOf }, async (bound) => {
    const { plan } = bound;
    await using made = new MapRows(db);
    let fields: [name: string, sql: string][];
    if ("shape" in plan) {
      await made.load(asMapRows(plan.shape, bound.sql(plan.rows)));
      const own = selection.columns.toSorted((a, b) => a.at.line - b.at.line).map(({ name }) => name);
      const stored = plan.shape.columns.map(([name]) => name);
      fields = [...new Set([...own, ...stored])]
        .filter((name) => stored.includes(name))
        .map((name) => [name, identifier(name)]);
    } else {
      const map = selection as TableMap;
      await loadMapRows(
        engine,
        { map, earlier: [], register: scratchRegister(), policy },
        { bound: { ...bound, plan }, rows: made },
        pending,
      );
      fields = shownFields(engine, map, plan.tables);
    }

    const { ledger, rejects } = await accountFor(engine, selection, bound, made, true);
    const { read, written, filtered, rejected, excluded, added } = ledger;
    const cells = fields.map(([, sql]) => `left((${sql})::VARCHAR, ${CHARACTERS_SHOWN})`);
    const shown = `_file AS file, line, "column", left(value, ${CHARACTERS_SHOWN}) AS value, reason`;
    return {
      fields: fields.map(([name]) => ({
        name,
        concept: isConceptField({ name: ("routes" in selection && NEUTRAL_FIELDS[name]?.[1]) || name }),
        pending: pending.has(name),
      })),
      rows: await db.all<PreviewRows["rows"][number]>(
        `SELECT _row AS "row", [${cells}]::VARCHAR[] AS cells FROM ${made.table} WHERE rowid < ${ROWS_SHOWN} ORDER BY rowid`,
      ),
      problemRows: rejects
        ? await db.all<ProblemRow>(`SELECT ${shown} FROM ${rejects} LIMIT ${ROWS_SHOWN}`)
        : [],
      counts: { read, written, filtered: Math.max(0, filtered), rejected, excluded, added },
      joined: joinedNames(selection, bound.inputs),
    };
  });
}
