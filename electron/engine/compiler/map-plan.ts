import { columnsByField, endsAtStart, tablesOf } from "../../../shared/model/by-domain.ts";
import { cdmTable, sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import { identifier } from "../../platform/sql.ts";
import type { KeyPattern } from "../../state/ids/register.ts";
import { firstProblem } from "./checks.ts";
import { columnValue } from "./columns.ts";
import { type Compiled, type CompileInputs, compile } from "./compilation.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { constantOf, type Findings, fieldValue } from "./fields.ts";
import { textKey } from "./keys.ts";
import { ORDER, type Plan } from "./plan.ts";
import { routeRows } from "./routing.ts";
import { keepUnique, selectRows } from "./selection.ts";
import { stableKey } from "./stable-key.ts";
import { dropUnreadTargets } from "./unread-targets.ts";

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

/**
 * Compiles one table's fields, and adds their SQL to `output`, a map from SQL to its column's name. A table that no row
 * goes to has no `output`, and is compiled only for its faults.
 */
function compileTable(
  compiler: ExpressionCompiler,
  map: TableMap,
  table: string,
  output: Map<string, string> | null,
): [TablePlan, Findings | null] {
  const { compilation } = compiler.builder;
  const definition = cdmTable(compilation.inputs.cdm, table);
  const columns = columnsByField(map.columns, definition);
  const plan: TablePlan = { table, fields: {}, constants: {} };
  const findings: Findings = { checks: [], cut: [], raised: [] };
  /** The SQL of the table's dates so far. Its start comes first, and each comes before its datetime. */
  const dates = new Map<string, string>();
  for (const field of definition.fields) {
    const { name } = field;
    const column = columns.get(name);
    const constant = constantOf(field, column);
    const isNeutral = column?.name !== name;
    const [start] = dates.values();
    const otherwise = isNeutral && endsAtStart(map, field) ? start : undefined;
    if (constant !== undefined) plan.constants[name] = constant;
    else if (column || otherwise) {
      compilation.attempt(column?.name, () => {
        let sql = column ? fieldValue(compiler, map, field, column, findings, otherwise) : `${otherwise}`;
        if (field.type === "date") dates.set(name, sql);
        // A neutral field must not contradict a date that is mapped by its own name.
        const day = name.replace(/time$/, "");
        if (isNeutral && columns.get(day)?.name === day && dates.has(day))
          sql = `CASE WHEN (${sql})::DATE = (${dates.get(day)}) THEN ${sql} END`;
        const taken = [...(output?.values() ?? [])].includes(identifier(name));
        if (!output?.has(sql)) output?.set(sql, identifier(taken ? `${table} ${name}` : name));
        plan.fields[name] = output?.get(sql) ?? `NULL::${sqlTypeOf(field)}`;
      });
    }
  }
  return [plan, output && findings];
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
    const isIn = (table: string): string => (route ? `${route} = ${tablesOf(map).indexOf(table)}` : "true");
    dropUnreadTargets(builder, map, codes, new Map(reached.map((table) => [table, isIn(table)])));

    const fields = new Map<string, string>();
    const compiled = tablesOf(map).map((table) =>
      compileTable(compiler, map, table, reached.includes(table) ? fields : null),
    );
    /** A table's checks and counts apply only to the rows that are routed to it. */
    const gathered = <T>(
      of: (findings: Findings) => T[],
      onlyIf: (finding: T, condition: string) => T,
    ): T[] =>
      compiled.flatMap(([{ table }, findings]) =>
        (findings ? of(findings) : []).map((finding) => (route ? onlyIf(finding, isIn(table)) : finding)),
      );
    const both = (when: string, condition: string): string => `(${condition} AND ${when})`;
    const checks = gathered(
      ({ checks }) => checks,
      (check, condition) => ({ ...check, when: both(check.when, condition) }),
    );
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
      _problem: firstProblem([
        ...(key?.checks ?? []),
        ...builder.rowChecks,
        ...(stable?.checks ?? []),
        ...checks,
      ]),
    };
    const rows = builder.select("mapped", output, { orderBy: [ORDER] });
    const tables = compiled.map(([plan]) => plan);
    return { rows, tables, losers, fansOut: builder.fansOut, keyPattern: stable?.pattern };
  });
}
