// DuckDB's syntax tree of a whole SELECT, as json_serialize_sql gives it, and ways to walk and extend it.
import type { Ordering, Syntax } from "../expression/syntax.ts";

export type TableRef = {
  type: string;
  alias?: string;
  table_name?: string;
  qualified_name?: { path: string[] };
  column_name_alias?: string[];
  join_type?: string;
  ref_type?: string;
  using_columns?: string[];
  subquery?: { node: Query };
  left?: TableRef;
  right?: TableRef;
};

export type Modifier = { type: string; orders?: Ordering[]; distinct_on_targets?: Syntax[] };

export type Query = {
  type: string;
  cte_map?: { map?: { key: string; value: { query_node: Query; aliases?: string[] } }[] };
  modifiers?: Modifier[];
  select_list?: Syntax[];
  from_table?: TableRef;
  group_expressions?: Syntax[];
  aggregate_handling?: string;
  /** The sides of a UNION, and of a recursive CTE. */
  children?: Query[];
  setop_type?: string;
  left?: Query;
  right?: Query;
  cte_name?: string;
};

type AstNode = Record<string, unknown>;

export const isQuery = (part: object): part is Query => /_NODE$/.test(`${(part as AstNode).type}`);

/** Every object within a part of the tree. Without `deep`, a nested query is listed but not entered. */
export function partsIn(root: object, deep: boolean): AstNode[] {
  const found = new Set([root as AstNode]);
  for (const part of found) {
    if (!deep && part !== root && isQuery(part)) continue;
    for (const value of Object.values(part))
      if (value && typeof value === "object") found.add(value as AstNode);
  }
  return [...found].filter((part) => !Array.isArray(part));
}

export const queriesIn = (root: Query): Query[] => (partsIn(root, true) as object[]).filter(isQuery);

export const expressionsOf = (root: object, deep = false): Syntax[] =>
  partsIn(root, deep).filter((part) => "class" in part) as Syntax[];

/** A FROM clause's joins, and what they join. */
export const refsOf = (from: TableRef | undefined): TableRef[] =>
  from ? [from, ...(from.type === "JOIN" ? [...refsOf(from.left), ...refsOf(from.right)] : [])] : [];

/** What expressions call a table. */
export const nameOf = ({ alias, table_name }: TableRef): string => (alias ?? table_name ?? "").toLowerCase();

export const functionOf = ({ function_name = "" }: Syntax): string => function_name.toLowerCase();

export const argumentsOf = (call: Syntax): Syntax[] =>
  (call.arguments ?? []).map(({ expression }) => expression);

export const pathOf = ({ column_names = [] }: Syntax): string[] =>
  column_names.map((name) => name.toLowerCase());

export const constant = (kind: "STRING" | "INTEGER", text: string): Syntax => ({
  class: "CONSTANT",
  type: "VALUE_CONSTANT",
  literal: { kind, text },
});

export const call = (name: string, ...operands: Syntax[]): Syntax => ({
  class: "FUNCTION",
  type: "FUNCTION",
  function_name: name,
  order_bys: { type: "ORDER_MODIFIER" } as Syntax["order_bys"],
  arguments: operands.map((expression) => ({ expression })),
});

export const cast = (child: Syntax, type_name: string, try_cast = false): Syntax => ({
  class: "CAST",
  type: "OPERATOR_CAST",
  child,
  type_expr: { class: "TYPE", type: "TYPE", type_name, qualified_name: { path: [type_name] } } as Syntax,
  try_cast,
});
