import type { Column } from "../../../shared/model/project.ts";
import { literal } from "../../platform/sql.ts";
import type { Target } from "./conversion.ts";
import { NULL, textLiteral } from "./expression/tree.ts";
import { check, type Slot } from "./query-builder.ts";
import type { Values } from "./values.ts";

async function listedValue(
  values: Values,
  column: Column & { kind: "values" },
  target?: Target,
): Promise<Slot> {
  const { frame } = values;
  const key = await values.text(column.key, column.name);
  const constants = [...column.values.map(([, value]) => value), column.otherwise ?? ""];
  const type = target && constants.every((value) => /^-?\d{0,9}$/.test(value)) ? "INTEGER" : "VARCHAR";
  const constant = (value: string): string => `${value === "" ? "NULL" : literal(value)}::${type}`;
  const pairs =
    column.values.map(([from, to]) => `(${literal(from)}, ${constant(to)})`).join(", ") ||
    `(NULL::VARCHAR, ${constant("")})`;
  const [value, listed] = [frame.freshName(column.name), frame.freshName(`${column.name} listed`)];
  frame.stage(
    "with values",
    (rows) => `SELECT ${rows}.*, _list.key IS NOT NULL AS ${listed},
    CASE WHEN _list.key IS NULL THEN ${constant(column.otherwise ?? "")} ELSE _list.value END AS ${value}
  FROM ${rows} LEFT JOIN (VALUES ${pairs}) AS _list(key, value) ON _list.key = ${rows}.${key.sql}`,
  );
  const unlisted = check(
    `(${key.sql} IS NOT NULL AND NOT ${listed})`,
    key.name,
    key.sql,
    `is not among the values listed for ${column.name}`,
  );
  return {
    name: key.name,
    sql: value,
    type,
    checks: column.otherwise === undefined ? [...key.checks, unlisted] : key.checks,
  };
}

/** The value that a column of a map or view gives each row, converted to `target` if there is one. */
export async function columnValue(values: Values, column: Column, target?: Target): Promise<Slot> {
  const purpose = { name: column.name, at: column.at, text: column.name };
  const converted = async (slot: Slot): Promise<Slot> =>
    target ? values.converted(slot, purpose, target) : slot;
  switch (column.kind) {
    case "expression":
      return values.expression(column.value, column.name, target, true);
    case "constant":
      return values.tree(textLiteral(column.value), { ...purpose, text: column.value }, target);
    case "values":
      return converted(await listedValue(values, column, target));
    case "joined": {
      const joined = values.frame.aliases.get(column.alias);
      return converted((joined?.get("id") ?? joined?.get("concept_id")) as Slot);
    }
    case "todo":
      return values.tree(NULL, purpose, target);
  }
}
