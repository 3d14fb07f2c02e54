import type { Expression, Selection } from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { type Check, carried, checksOf, firstProblem } from "./checks.ts";
import { canonical, nodesOf } from "./expression/tree.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import { partitionKeys } from "./keys.ts";
import { movedOrigin } from "./origin.ts";
import { overRows } from "./over-rows.ts";
import { ORDER, type PlanColumn } from "./plan.ts";
import type { ColumnRef } from "./query-builder.ts";

/** Makes one row for each group, which holds the keys and the aggregates that `columns` use. */
export function groupRows(compiler: ExpressionCompiler, selection: Selection, groupBy: Expression[]): void {
  const { builder } = compiler;
  const { compilation } = builder;
  const { trees } = compilation.inputs;
  const ofFirstRow = (sql: string): string => `arg_min_null(${sql}, ${ORDER})`;
  // A group has the source order, file and row of its first row.
  const columns: PlanColumn[] = [
    { name: ORDER, sql: `coalesce(min(${ORDER}), 0)` },
    { name: "_n", sql: `coalesce(min(${ORDER}), 0)` },
    { name: "_file", sql: builder.relation.files.length === 1 ? builder.file : ofFirstRow("_file") },
    { name: "_row", sql: ofFirstRow("_row") },
  ];
  const add = (label: string, sql: string): string => {
    const column = { name: compilation.freshName(label), sql };
    columns.push(column);
    return column.name;
  };
  const firstOf = (checks: Check[]): Check[] =>
    checks.length > 0 ? [carried(add("problem", `arg_min(${firstProblem(checks)}, ${ORDER})`))] : [];

  const { keys, partitionBy } = partitionKeys(compiler, groupBy, "group_by");
  const grouped = new Map<string, ColumnRef>();
  for (const [position, key] of keys.entries()) {
    const take = (sql: string): string =>
      sql === builder.file || sql === builder.row ? sql : add(`${key.name} origin`, ofFirstRow(sql));
    grouped.set(canonical(trees.treeOf(groupBy[position] as Expression)), {
      ...key,
      sql: add(key.name, partitionBy[position] === key.sql ? key.sql : ofFirstRow(key.sql)),
      origin: key.origin && movedOrigin(key.origin, take),
      checks: firstOf(key.checks),
    });
  }
  for (const column of selection.columns) {
    if (column.kind === "joined") {
      const message = "With 'group_by', put the concept under 'with', and group by it or aggregate it.";
      throw faultAt(column.at, "invalid_format", message);
    }
    const expression =
      column.kind === "expression" ? column.value : column.kind === "values" ? column.key : null;
    if (!expression) continue;
    for (const node of nodesOf(trees.treeOf(expression), ({ kind }) => kind !== "aggregate")) {
      if (node.kind !== "aggregate" || grouped.has(canonical(node))) continue;
      const aggregate = overRows(compiler, node, { name: column.name, ...expression }, add);
      grouped.set(canonical(node), { ...aggregate, checks: firstOf(aggregate.checks) });
    }
  }

  // A row whose key is unreadable would be missed from its group, whichever columns a map uses.
  builder.rowChecks = firstOf([...builder.rowChecks, ...checksOf(keys)]);
  if (builder.missed.length > 0) builder.missed = [add("missed", `bool_or(${builder.missed.join(" OR ")})`)];
  builder.append("grouped", (input) => ({
    kind: "aggregate",
    input,
    keys: [...new Set(partitionBy)],
    columns,
  }));
  builder.grouped = grouped;
  builder.fansOut = false;
  builder.countedRow = null;
}
