import { columnsByField, endsAtStart, tablesOf } from "../../../shared/model/by-domain.ts";
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable, sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { Column, TableMap } from "../../../shared/model/project.ts";
import { identifier } from "../../platform/sql.ts";
import type { KeyPattern } from "../../state/ids/register.ts";
import { anyFails, firstProblem } from "./checks.ts";
import { columnValue } from "./columns.ts";
import { type Compiled, type CompileInputs, compile } from "./compilation.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { constantOf, type Findings, fieldValue } from "./fields.ts";
import { textKey } from "./keys.ts";
import { reconcileDates } from "./neutral-dates.ts";
import { ORDER, type Plan } from "./plan.ts";
import { dropRepeatedRows } from "./repeated-rows.ts";
import { routeRows } from "./routing.ts";
import { keepUnique, selectRows } from "./selection.ts";
import { stableKey } from "./stable-key.ts";

/** What a map writes to one table. */
export type TablePlan = {
  table: string;
  /** For each field that varies, its SQL over the plan's rows. */
  fields: Record<string, string>;
  /** Fields with one value throughout. */
  constants: Record<string, number>;
};

/**
 * `rows` are in source order, and have no generated ids yet. Besides the fields they have `_n`, `_file`, `_row`,
 * `_problem`, `_cut`, `_raised`, `_missed` and `_doubtful_miss`; for an index map `_key`; for `stable_id` `_stable`; for deaths `_second_death`; and for `by_domain` `_table`, a place in `tables`.
 */
export type MapPlan = Plan & {
  tables: TablePlan[];
  /** With `unique` and an index map: the node of the (_key, _winner) of the rows that lost. `rows` then has `_winner` too. */
  losers: string | null;
  fansOut: boolean;
  /** For `stable_id`: the constants among the key's parts. */
  keyPattern?: KeyPattern;
};

type CompiledTable = Pick<TablePlan, "constants"> & {
  definition: CdmTable;
  /** The column that fills each mapped field. */
  columns: Map<string, Column>;
  /** The SQL of each field that varies. */
  values: Map<string, string>;
  findings: Findings;
};

function compileTable(compiler: ExpressionCompiler, map: TableMap, table: string): CompiledTable {
  const { compilation } = compiler.builder;
  const definition = cdmTable(compilation.inputs.cdm, table);
  const columns = columnsByField(map.columns, definition);
  const constants: TablePlan["constants"] = {};
  const values = new Map<string, string>();
  const findings: Findings = { checks: [], cut: [], raised: [] };
  for (const field of definition.fields) {
    const column = columns.get(field.name);
    const constant = constantOf(field, column);
    if (constant !== undefined) constants[field.name] = constant;
    else if (column) {
      const required = field.required && !(column.name === "end" && endsAtStart(map, field));
      compilation.attempt(column.name, () => {
        values.set(field.name, fieldValue(compiler, map, { ...field, required }, column, findings));
      });
    }
  }
  reconcileDates(map, definition, columns, values);
  return { definition, columns, constants, values, findings };
}

/** Adds a table's fields to `output`, a map from SQL to its column's name. A table that no row goes to has no `output`. */
function planTable(
  { definition: { name: table, fields }, constants, values }: CompiledTable,
  output: Map<string, string> | null,
): TablePlan {
  const plan: TablePlan = { table, fields: {}, constants };
  for (const field of fields) {
    const { name } = field;
    const sql = values.get(name);
    if (sql === undefined) continue;
    const taken = [...(output?.values() ?? [])].includes(identifier(name));
    if (!output?.has(sql)) output?.set(sql, identifier(taken ? `${table} ${name}` : name));
    plan.fields[name] = output?.get(sql) ?? `NULL::${sqlTypeOf(field)}`;
  }
  return plan;
}

/** The problem that a row has if its person has died already. It shows the source's key, which the user can look for. */
function secondDeath(compiler: ExpressionCompiler, map: TableMap): string {
  const column = map.columns.find(({ name }) => name === "person_id");
  const person = column && compiler.builder.compilation.faults.length === 0 && columnValue(compiler, column);
  return compiler.builder.check(
    "true",
    person ? [person.lookedUp ?? person] : [],
    "has a death in an earlier row",
  ).detail;
}

export function compileMap(inputs: CompileInputs, map: TableMap): Compiled<MapPlan> {
  return compile(inputs, (compilation) => {
    const { compiler, codes } = selectRows(compilation, map);
    const { builder } = compiler;
    const key = map.indexKey && textKey(compiler, map.indexKey, "store_index_map");
    const stable = map.stableKey && stableKey(compiler, map.stableKey, map.unpivot?.name);
    const lost = map.unique && keepUnique(compiler, map.unique, key);
    const losers = (key && lost) || null;
    const { route, reached = [map.table] } = map.routes ? routeRows(compiler, map, map.routes) : {};
    // A table that no row goes to is compiled only for its faults.
    const compiled = tablesOf(map).map((table, position) => ({
      ...compileTable(compiler, map, table),
      when: route ? `${route} = ${position}` : "true",
    }));
    const written = compiled.filter(({ definition }) => reached.includes(definition.name));
    const fields = new Map<string, string>();
    const tables = compiled.map((one) => planTable(one, written.includes(one) ? fields : null));
    /** A table's checks and counts apply only to the rows that are routed to it. */
    const gathered = <T>(
      of: (findings: Findings) => T[],
      onlyIf: (finding: T, condition: string) => T,
    ): T[] =>
      written.flatMap(({ when, findings }) =>
        of(findings).map((finding) => (route ? onlyIf(finding, when) : finding)),
      );
    const both = (when: string, condition: string): string => `(${condition} AND ${when})`;
    const checks = [
      ...(key?.checks ?? []),
      ...builder.rowChecks,
      ...(stable?.checks ?? []),
      ...gathered(
        ({ checks }) => checks,
        (check, condition) => ({ ...check, when: both(check.when, condition) }),
      ),
    ];
    // A row with a problem must be reported, and each key must lead to a row.
    dropRepeatedRows(builder, map, codes, written, [anyFails(checks), ...(key ? [key.sql] : [])]);
    const output = {
      ...Object.fromEntries([...fields].map(([sql, name]) => [name, sql])),
      _n: "_n",
      _file: "_file",
      _row: "_row",
      ...(route && { _table: route }),
      ...(key && { _key: key.sql }),
      ...(stable && { _stable: stable.sql }),
      ...(losers && { _winner: builder.inputRow }),
      ...(map.table === "death" && { _second_death: secondDeath(compiler, map) }),
      _cut:
        gathered(({ cut }) => cut, both)
          .map((tooLong) => `(${tooLong})::UTINYINT`)
          .join(" + ") || "0::UTINYINT",
      _raised: `(${gathered(({ raised }) => raised, both).join(" OR ") || "false"})::UTINYINT`,
      _missed: builder.missed.join(" OR ") || "false",
      _doubtful_miss: builder.doubtfulMisses.join(" OR ") || "false",
      _problem: firstProblem(checks),
    };
    const rows = builder.select("mapped", output, { orderBy: [ORDER] });
    return { rows, tables, losers, fansOut: builder.fansOut, keyPattern: stable?.pattern };
  });
}
