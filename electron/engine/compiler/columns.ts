import type { Column } from "../../../shared/model/project.ts";
import { literal } from "../../platform/sql.ts";
import type { Target } from "./conversion.ts";
import { NULL, textLiteral } from "./expression/tree.ts";
import type { ExpressionCompiler } from "./expression-compiler.ts";
import type { ColumnRef } from "./query-builder.ts";

function listedValue(
  compiler: ExpressionCompiler,
  column: Column & { kind: "values" },
  target?: Target,
): ColumnRef {
  const { builder } = compiler;
  const key = compiler.text(column.key, column.name);
  const constants = [...column.values.map(([, value]) => value), column.otherwise ?? ""];
  const type = target && constants.every((value) => /^-?\d{0,9}$/.test(value)) ? "INTEGER" : "VARCHAR";
  const constant = (value: string): string => `${value === "" ? "NULL" : literal(value)}::${type}`;
  const pairs = column.values.map(([from, to]) => [literal(from), constant(to)]);

  const names = ["key", "value"].map((part) => builder.compilation.freshName(`${column.name} ${part}`));
  const [listed, value] = names as [string, string];
  const rows = pairs.length > 0 ? pairs : [["NULL::VARCHAR", constant("")]];
  const right = builder.compilation.add("listed", { kind: "values", names, rows });
  builder.lookUp("values", right, [{ left: key.sql, right: listed }]);

  const reason = `is not among the values listed for ${column.name}`;
  const unlisted = builder.check(`(${key.sql} IS NOT NULL AND ${listed} IS NULL)`, [key], reason);
  return {
    name: key.name,
    sql: builder.compute(
      column.name,
      `CASE WHEN ${listed} IS NULL THEN ${constant(column.otherwise ?? "")} ELSE ${value} END`,
    ),
    type,
    checks: column.otherwise === undefined ? [...key.checks, unlisted] : key.checks,
  };
}

/** The value that a column of a map or view gives each row, converted to `target` if there is one. */
export function columnValue(compiler: ExpressionCompiler, column: Column, target?: Target): ColumnRef {
  const purpose = { name: column.name, at: column.at, text: column.name };
  const converted = (value: ColumnRef): ColumnRef =>
    target ? compiler.converted(value, purpose, target) : value;
  switch (column.kind) {
    case "expression":
      return compiler.expression(column.value, column.name, target, true);
    case "constant":
      return compiler.tree(textLiteral(column.value), { ...purpose, text: column.value }, target);
    case "values":
      return converted(listedValue(compiler, column, target));
    case "joined": {
      const joined = compiler.builder.aliases.get(column.alias);
      return converted((joined?.get("id") ?? joined?.get("concept_id")) as ColumnRef);
    }
    case "todo":
      return compiler.tree(NULL, purpose, target);
  }
}
