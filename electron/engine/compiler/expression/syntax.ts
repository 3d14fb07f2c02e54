/** The parts of DuckDB's syntax tree, as json_serialize_sql gives it, that Warren reads. Empty parts are absent. */
export type Syntax = {
  class: string;
  type: string;
  alias?: string;
  column_names?: string[];
  literal?: { kind: string; text?: string };
  child?: Syntax;
  children?: Syntax[];
  subquery?: { node: object };
  comparison_type?: string;
  replace_list?: { key: string; value: Syntax }[];
  type_expr?: Syntax;
  type_name?: string;
  try_cast?: boolean;
  collation?: string;
  left?: Syntax;
  right?: Syntax;
  input?: Syntax;
  lower?: Syntax;
  upper?: Syntax;
  case_checks?: { when_expr: Syntax; then_expr: Syntax }[];
  else_expr?: Syntax;
  lhs?: Syntax;
  expr?: Syntax;
  syntax_type?: string;
  function_name?: string;
  schema?: string;
  catalog?: string;
  is_operator?: boolean;
  arguments?: { name?: string; expression: Syntax }[];
  distinct?: boolean;
  filter?: Syntax;
  filter_expr?: Syntax;
  order_bys?: { orders?: Ordering[] };
  arg_orders?: Ordering[];
  partitions?: Syntax[];
  orders?: Ordering[];
  start?: string;
  end?: string;
  start_expr?: Syntax;
  end_expr?: Syntax;
  ignore_nulls?: boolean;
  exclude_clause?: string;
};

export type Ordering = { type: string; null_order: string; expression: Syntax };

/** SQL that a mapping may not use. The parser adds the file and line. */
export class InvalidSqlError extends Error {}
