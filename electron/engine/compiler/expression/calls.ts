import { identifier } from "../../../platform/sql.ts";
import { ORDER } from "../plan.ts";
import { AGGREGATES, ORDERLESS_AGGREGATES, PICKERS, RANKINGS, whyRefused } from "./functions.ts";
import { equality, KEY_AS_VALUE, sortKey } from "./on-text.ts";
import { InvalidSqlError, type Ordering, type Syntax } from "./syntax.ts";
import { canonical, type Extreme, type Tree } from "./tree.ts";

type Read = (syntax: Syntax | undefined) => Tree;
type Piece = (operands: string[]) => string;

const GATHERS = /^(list|array_agg|string_agg|group_concat|listagg|first|last)$/;

/** Collects a node's operands, and returns a placeholder for each to use in the node's SQL. */
class Operands {
  readonly trees: Tree[] = [];
  readonly #read: Read;

  constructor(read: Read) {
    this.#read = read;
  }

  add(syntax: Syntax | undefined, before = "", after = "", wrap = (tree: Tree) => tree): Piece {
    const position = this.trees.push(wrap(this.#read(syntax))) - 1;
    return (operands) => `${before}${operands[position]}${after}`;
  }

  /** With DISTINCT, SQL sorts by nothing but the arguments as they stand. */
  orders(orders: Ordering[] = [], distinct = false): Piece[] {
    return orders.map(({ type, null_order, expression }) => {
      const nulls = /FIRST/.test(null_order) ? "NULLS FIRST" : "NULLS LAST";
      return this.add(
        expression,
        "",
        ` ${type === "DESCENDING" ? "DESC" : "ASC"} ${nulls}`,
        distinct ? undefined : sortKey,
      );
    });
  }

  arguments(syntax: Syntax): Piece[] {
    const sorted = sortedArgument(syntax);
    const condition = syntax.filter ?? syntax.filter_expr;
    // Only the rows that pass the filter say whether the text is numbers.
    const key = (tree: Tree): Tree => ({
      ...sortKey(tree, condition && ((value) => onlyWhen(this.#read(condition), value))),
      ...(sorted === 0 && { name: KEY_AS_VALUE }),
    });
    return (syntax.arguments ?? []).map(({ name, expression }, position) =>
      this.add(expression, name ? `${identifier(name)} := ` : "", "", position === sorted ? key : undefined),
    );
  }
}

/** The position of the argument that an aggregate puts in order, if any. */
function sortedArgument({ function_name = "", distinct }: Syntax): number | undefined {
  if (/^(median|quantile(_disc|_cont)?)$/i.test(function_name)) return 0;
  return !distinct && /^(arg_?(min|max)|(min|max)_by)/i.test(function_name) ? 1 : undefined;
}

const onlyWhen = (condition: Tree, value: Tree): Tree => ({
  kind: "choice",
  operands: [condition, value],
  results: [1],
  print: ([when, then]) => `CASE WHEN ${when} THEN ${then} END`,
});

const sourceOrder: Piece = () => ORDER;

const clause =
  (keyword: string, pieces: Piece[]): Piece =>
  (operands) =>
    pieces.length > 0 ? `${keyword}${pieces.map((piece) => piece(operands)).join(", ")}` : "";

function checkedName(syntax: Syntax): string {
  const name = syntax.function_name?.toLowerCase() ?? "";
  if (syntax.catalog || (syntax.schema && syntax.schema !== "main")) {
    throw new InvalidSqlError(`Write ${name}(${syntax.schema}, …) rather than ${syntax.schema}.${name}(…).`);
  }
  const refusal = whyRefused(name, syntax.arguments?.length ?? 0);
  if (refusal) throw new InvalidSqlError(refusal);
  return name;
}

/** An aggregate's call, with an order for its rows wherever their order could show in the result. */
function orderedCall(
  name: string,
  syntax: Syntax,
  operands: Operands,
  order: Piece[],
  tieBreak: Piece[],
): (operands: string[], isOrdered?: boolean) => string {
  const given = operands.arguments(syntax);
  const settling = syntax.distinct && tieBreak.length > 0 ? given.slice(0, 1) : tieBreak;
  const orderBy = clause(" ORDER BY ", ORDERLESS_AGGREGATES.has(name) ? [] : [...order, ...settling]);
  const condition = syntax.filter ?? syntax.filter_expr;
  const filter = condition && operands.add(condition, " FILTER (WHERE ", ")");
  const [distinct, nulls] = [syntax.distinct ? "DISTINCT " : "", syntax.ignore_nulls ? " IGNORE NULLS" : ""];
  return (sql, isOrdered = true) =>
    `${identifier(name)}(${distinct}${clause("", given)(sql)}${isOrdered ? orderBy(sql) : ""}${nulls})${filter?.(sql) ?? ""}`;
}

/** Describes how an aggregate or window uses its arguments. Call it just before reading them. */
function argumentRoles(
  name: string,
  syntax: Syntax,
  operands: Operands,
): { firstArgument?: number; picks?: number[]; distinguishes: number[] } {
  const positions = (syntax.arguments ?? []).map((_, position) => operands.trees.length + position);
  // The third argument of lag and lead is the value where there is no such row.
  const picks = positions.filter((_, position) => position === 0 || position === 2);
  const isPicker = PICKERS.has(name) && (positions.length <= 2 || /^(lag|lead)$/.test(name));
  return {
    firstArgument: positions[0],
    picks: isPicker ? picks : undefined,
    distinguishes: name === "count" ? positions : [],
  };
}

function extremeOf(name: string, syntax: Syntax, read: Read): Extreme | undefined {
  const [argument, ...count] = syntax.arguments ?? [];
  if ((name !== "min" && name !== "max") || !argument) return undefined;
  return () => ({
    of: read(argument.expression),
    onText: read({
      ...syntax,
      function_name: `arg_${name}`,
      arguments: [argument, argument, ...count],
      distinct: false,
    }),
  });
}

function readSetting(name: string, trees: Tree[]): Tree {
  const [first] = trees;
  if (name !== "param" && !first) return { kind: "setting", name };
  if (name === "param" && trees.length === 1 && first?.kind === "literal" && first.type === "text") {
    return { kind: "setting", name, argument: first.text };
  }
  throw new InvalidSqlError(
    name === "param" ? "Write param('name'), with the name in quotes." : `${name}() takes nothing.`,
  );
}

/** Each pattern gets a call of its own, since one may have an offset or a short year that another lacks. */
function firstPatternThatFits(name: string, text: Tree, patterns: Tree[]): Tree {
  const calls = patterns.map((pattern, position): Tree => {
    const called = position === patterns.length - 1 ? name : "try_strptime";
    return { kind: "scalar", name: called, operands: [text, pattern], print: (sql) => `${called}(${sql})` };
  });
  return { kind: "scalar", operands: calls, surelyTries: 1, print: (sql) => `coalesce(${sql})` };
}

/** With DISTINCT, SQL can sort text only by the alphabet. So the values are listed, and the list is sorted. */
function sortedDistinct(name: string, syntax: Syntax, read: Read): Tree | undefined {
  const [order, more] = syntax.order_bys?.orders ?? [];
  const [value, separator] = syntax.arguments ?? [];
  if (!syntax.distinct || !order || more || !value || !GATHERS.test(name)) return undefined;
  if (canonical(read(order.expression)) !== canonical(read(value.expression))) return undefined;
  const call = (function_name: string, ...operands: Syntax[]): Syntax => ({
    class: "FUNCTION",
    type: "FUNCTION",
    function_name,
    arguments: operands.map((expression) => ({ expression })),
  });
  const text = (text: string): Syntax => ({
    class: "CONSTANT",
    type: "VALUE_CONSTANT",
    literal: { kind: "STRING", text },
  });
  const sorted = call(
    "list_sort",
    { ...syntax, function_name: "list", arguments: [value], order_bys: undefined },
    text(order.type === "DESCENDING" ? "DESC" : "ASC"),
    text(/FIRST/.test(order.null_order) ? "NULLS FIRST" : "NULLS LAST"),
  );
  if (/^(list|array_agg)$/.test(name)) return read(sorted);
  return read(call("list_aggregate", sorted, text(name), ...(separator ? [separator.expression] : [])));
}

export function readCall(syntax: Syntax, read: Read): Tree {
  const name = checkedName(syntax);
  const distinct = sortedDistinct(name, syntax, read);
  if (distinct) return distinct;
  const operands = new Operands(read);
  if (AGGREGATES.has(name)) {
    const order = operands.orders(syntax.order_bys?.orders, syntax.distinct);
    const roles = argumentRoles(name, syntax, operands);
    const print = orderedCall(name, syntax, operands, order, [sourceOrder]);
    return {
      kind: "aggregate",
      operands: operands.trees,
      print,
      ...roles,
      extreme: extremeOf(name, syntax, read),
      printIfExact: name === "sum" ? (sql) => print(sql, false) : undefined,
    };
  }
  if (syntax.distinct || syntax.filter || syntax.order_bys?.orders) {
    throw new InvalidSqlError(`${name} is not an aggregate, so it takes no DISTINCT, FILTER or ORDER BY.`);
  }
  const given = clause("", operands.arguments(syntax));
  const { trees } = operands;
  if (["param", "vocabulary_version", "cdm_version"].includes(name)) return readSetting(name, trees);

  const infix = trees.length === 2 && /^([-+*/%]|\|\||\/\/)$/.test(name);
  const called = /^[a-z_0-9]+_[a-z_0-9]+$/.test(name) ? name : identifier(name);
  const print: Piece = (sql) => (infix ? `(${sql[0]} ${name} ${sql[1]})` : `${called}(${given(sql)})`);
  const [first, second] = trees;
  if (/^(try_)?strptime$/.test(name) && first && second?.kind === "scalar" && second.name === "list_value")
    return firstPatternThatFits(name, first, second.operands);
  if (name === "if") return { kind: "choice", operands: trees, results: [1, 2], print };
  if (name === "greatest" || name === "least")
    return { kind: "choice", operands: trees, results: [...trees.keys()], print, ranks: true };
  if (name !== "nullif" || !first || !second || trees.length > 2)
    return { kind: "scalar", operands: trees, print, name };
  // nullif(dose, 'NA') compares the text, and only what is left becomes a number.
  const blank = equality([first, second], ([a, b]) => `(${a} = ${b})`);
  return {
    kind: "choice",
    operands: [blank, first],
    results: [1],
    print: ([isBlank, value]) => `CASE WHEN ${isBlank} THEN NULL ELSE ${value} END`,
  };
}

function readBound(bound: string, distance: Syntax | undefined, operands: Operands): Piece {
  const side = /PRECEDING/.test(bound) ? "PRECEDING" : "FOLLOWING";
  if (bound.startsWith("EXPR")) return operands.add(distance, "", ` ${side}`);
  return () => (bound.startsWith("UNBOUNDED") ? `UNBOUNDED ${side}` : "CURRENT ROW");
}

export function readWindow(syntax: Syntax, read: Read): Tree {
  const name = checkedName(syntax);
  const operands = new Operands(read);
  const partitions = clause(
    "PARTITION BY ",
    (syntax.partitions ?? []).map((key) => operands.add(key)),
  );
  const partitionBy = [...operands.trees.keys()];
  const orders = operands.orders(syntax.orders, syntax.distinct);
  const { start = "", end = "" } = syntax;
  const unit = /_(ROWS|RANGE|GROUPS)$/.exec(end)?.[1] ?? /_(ROWS|RANGE|GROUPS)$/.exec(start)?.[1] ?? "ROWS";
  const [from, to] = [
    readBound(start, syntax.start_expr, operands),
    readBound(end, syntax.end_expr, operands),
  ];
  const exclusion = { CURRENT_ROW: " EXCLUDE CURRENT ROW", GROUP: " EXCLUDE GROUP", TIES: " EXCLUDE TIES" }[
    syntax.exclude_clause ?? ""
  ];

  // A RANGE or GROUPS frame holds tied rows together; their order is then settled inside the call instead.
  const readsFrame = AGGREGATES.has(name) || /^(first|last|nth)_value$/.test(name);
  const keepsTies =
    RANKINGS.has(name) || (readsFrame && (unit !== "ROWS" || /GROUP|TIES/.test(exclusion ?? "")));
  const ownOrder = operands.orders(syntax.arg_orders, syntax.distinct);
  const tieBreak = (keepsTies && readsFrame) || ownOrder.length > 0 ? [...orders, sourceOrder] : [];
  const roles = argumentRoles(name, syntax, operands);
  const call = orderedCall(name, syntax, operands, ownOrder, RANKINGS.has(name) ? [] : tieBreak);
  const orderBy = clause(" ORDER BY ", keepsTies ? orders : [...orders, sourceOrder]);
  const frame: Piece = (sql) =>
    readsFrame ? ` ${unit} BETWEEN ${from(sql)} AND ${to(sql)}${exclusion ?? ""}` : "";
  const keys = { partitionBy, orderBy: orders.map((_, position) => partitionBy.length + position) };
  return {
    kind: "window",
    name,
    ...roles,
    distinguishes: [...roles.distinguishes, ...partitionBy, ...(RANKINGS.has(name) ? keys.orderBy : [])],
    keys,
    extreme: extremeOf(name, syntax, read),
    operands: operands.trees,
    print: (sql) => `${call(sql)} OVER (${partitions(sql)}${orderBy(sql)}${frame(sql)})`,
  };
}
