// A code's several targets or values make several rows. Where their table holds nothing that tells them apart, one is kept.
import { resultAlias } from "../../../shared/model/concept-joins.ts";
import type { Column, TableMap } from "../../../shared/model/project.ts";
import type { JoinedCodes } from "./concept-join.ts";
import type { Trees } from "./expression/tree.ts";
import { ORDER } from "./plan.ts";
import type { QueryBuilder } from "./query-builder.ts";
import { joinsRead } from "./usage.ts";

/** A table that has rows: the condition for a row going there, and each field's column and SQL. */
type Written = { when: string; columns: Map<string, Column>; values: Map<string, string> };

/** The `alias.column` that a column holds unchanged, if it does. */
function heldBy(trees: Trees, column: Column): string | undefined {
  if (column.kind === "joined") return `${column.alias}.concept_id`;
  const tree = column.kind === "expression" && trees.known(column.value);
  return tree && tree.kind === "column" ? tree.path.join(".") : undefined;
}

/** Keeps the first of an input row's rows that are equal in their table's fields, and in the SQL of `others`. */
export function dropRepeatedRows(
  builder: QueryBuilder,
  map: TableMap,
  codes: JoinedCodes[],
  tables: Written[],
  others: string[],
): void {
  const { trees } = builder.compilation.inputs;
  const adding = codes.filter(({ addsRows }) => addsRows);
  // Comparing rows takes a sort, which is needless where every table holds all that they differ in.
  const differences = adding.flatMap(({ join, hasSeveralValues }) =>
    ["concept_id", ...(hasSeveralValues ? ["value_concept_id"] : [])].map(
      (name) => `${resultAlias(map.joins, join)}.${name}`,
    ),
  );
  const isHeld = (path: string): boolean =>
    tables.every(({ columns }) => [...columns.values()].some((column) => heldBy(trees, column) === path));
  if (differences.every(isHeld)) return;

  // Any other field is the same in all of those rows, or only numbers them.
  const varies = (column: Column): boolean =>
    joinsRead(trees, map.joins, [column]).some((read) => adding.some(({ join }) => join === read));
  const compared = tables.flatMap(({ when, values, columns }) => [
    when,
    ...[...columns]
      .filter(([field, column]) => values.has(field) && varies(column))
      .map(([field]) => `CASE WHEN ${when} THEN ${values.get(field)} END`),
  ]);
  const keys = [...compared, ...others].map((sql) => builder.compute("compared", sql));
  builder.keep(`${ORDER} = ${builder.firstEqualIn([builder.inputRow, ...keys])}`);
}
