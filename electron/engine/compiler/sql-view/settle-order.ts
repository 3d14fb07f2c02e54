// Wherever the order of rows could show in a result, this breaks every tie by the rows' own values. Rows that still tie
// are equal, so the result is the same on any number of threads.
import { AGGREGATES, ORDERLESS_AGGREGATES, RANKINGS } from "../expression/functions.ts";
import { InvalidSqlError, type Ordering, type Syntax } from "../expression/syntax.ts";
import {
  argumentsOf,
  constant,
  expressionsOf,
  functionOf,
  nameOf,
  type Query,
  queriesIn,
  type TableRef,
} from "./statement.ts";

const ascending = (expression: Syntax): Ordering => ({
  type: "ASCENDING",
  null_order: "NULLS LAST",
  expression: { ...expression, alias: undefined },
});

const isAggregate = (syntax: Syntax): boolean =>
  syntax.class === "FUNCTION" && AGGREGATES.has(functionOf(syntax));
const isStar = (syntax: Syntax): boolean => syntax.class === "STAR";
const varies = (syntax: Syntax): boolean =>
  expressionsOf(syntax, true).some((one) => one.class === "COLUMN_REF");
const byArguments = (call: Syntax): Ordering[] => argumentsOf(call).filter(varies).map(ascending);

const needsOrder = (name: string): InvalidSqlError =>
  new InvalidSqlError(
    `${name} needs an ORDER BY, since rows have no order in SQL. For source order, use _file and _row.`,
  );

/** The tables whose columns a FROM clause gives. The right side of a semi or anti join gives none. */
function visibleTables(from: TableRef | undefined): TableRef[] {
  if (from?.type !== "JOIN") return from && from.type !== "EMPTY" ? [from] : [];
  return [from.left, /SEMI|ANTI/.test(from.join_type ?? "") ? undefined : from.right].flatMap(visibleTables);
}

/** Expressions that tell apart any two different rows that a query's windows see. */
function rowValues(query: Query, columns: Set<string>): Syntax[] {
  const selected = query.select_list ?? [];
  const isKey = (item: Syntax): boolean =>
    !expressionsOf(item).some((one) => isAggregate(one) || one.class === "WINDOW");
  if (query.aggregate_handling === "FORCE_AGGREGATES") return selected.filter(isKey).filter(varies);
  if (query.group_expressions)
    return query.group_expressions
      .map((key) => (key.literal?.kind === "INTEGER" && selected[Number(key.literal.text) - 1]) || key)
      .filter(varies);
  if (expressionsOf(query).some(isAggregate)) return [];
  return visibleTables(query.from_table).map((table, position) => {
    if (!nameOf(table)) table.alias = `_subquery_${position}`;
    const name = nameOf(table);
    if (columns.has(name))
      throw new InvalidSqlError(`'${name}' names both a table and a column. Give the table another alias.`);
    return { class: "COLUMN_REF", type: "COLUMN_REF", column_names: [name] };
  });
}

function settleWindow(window: Syntax, rows: () => Syntax[]): void {
  const name = functionOf(window);
  if (RANKINGS.has(name)) return;
  const { orders = [], arg_orders: own = [], start, end, exclude_clause } = window;
  const isAggregated = AGGREGATES.has(name) && !/^(first|last)$/.test(name);
  if (!isAggregated && orders.length + own.length === 0) throw needsOrder(name);
  const readsFrame = AGGREGATES.has(name) || /^(first|last|nth)_value$/.test(name);
  // A RANGE or GROUPS frame holds tied rows together, so their order is settled inside the call instead.
  const keepsTies =
    readsFrame && (!/_ROWS/.test(`${start} ${end}`) || /GROUP|TIES/.test(exclude_clause ?? ""));
  if (keepsTies && /_ROWS/.test(`${start} ${end}`))
    throw new InvalidSqlError("With EXCLUDE GROUP or EXCLUDE TIES, use a RANGE or GROUPS frame.");
  if (!keepsTies) window.orders = [...orders, ...rows().map(ascending)];
  if (ORDERLESS_AGGREGATES.has(name) || (!keepsTies && own.length === 0)) return;
  const ties = readsFrame ? byArguments(window) : rows().map(ascending);
  window.arg_orders = [...own, ...(window.distinct ? [] : orders), ...ties];
}

function settleAggregate(call: Syntax): void {
  const name = functionOf(call);
  if (ORDERLESS_AGGREGATES.has(name)) return;
  const orders = call.order_bys?.orders ?? [];
  if (/^(first|last)$/.test(name) && orders.length === 0) throw needsOrder(name);
  call.order_bys = { ...call.order_bys, orders: [...orders, ...byArguments(call)] };
}

/** How many columns a query gives, if that can be told without knowing its tables. */
function widthOf({ select_list, children, left, setop_type }: Query): number | undefined {
  const first = children?.[0] ?? left;
  if (first) return setop_type === "UNION_BY_NAME" ? undefined : widthOf(first);
  return select_list?.some((item) => expressionsOf(item).some(isStar)) ? undefined : select_list?.length;
}

/** `width` is given for the outermost query, whose rows are always put in order. */
function settleRows(query: Query, width: number | undefined): void {
  const modifiers = query.modifiers ?? [];
  const order = modifiers.find(({ type }) => type === "ORDER_MODIFIER");
  const isLimited = modifiers.some(({ type }) => type.startsWith("LIMIT"));
  const isPicked = modifiers.some(({ distinct_on_targets }) => distinct_on_targets);
  if (!order && (isLimited || isPicked)) throw needsOrder(isLimited ? "LIMIT" : "DISTINCT ON");
  const isOrderByAll = order?.orders?.length === 1 && isStar((order.orders[0] as Ordering).expression);
  if (isOrderByAll || !(width || isLimited || isPicked)) return;
  const length = width ?? widthOf(query);
  if (!length)
    throw new InvalidSqlError(
      "A subquery with LIMIT or DISTINCT ON must list its columns, so that ties can be broken.",
    );
  const ties = Array.from({ length }, (_, index) => ascending(constant("INTEGER", `${index + 1}`)));
  if (order) order.orders = [...(order.orders ?? []), ...ties];
  else query.modifiers = [...modifiers, { type: "ORDER_MODIFIER", orders: ties }];
}

/** Changes the statement, which gives `width` columns. `columns` has every name that a column has anywhere in it. */
export function settleOrder(statement: Query, width: number, columns: Set<string>): void {
  for (const query of queriesIn(statement)) {
    for (const syntax of expressionsOf(query)) {
      if (syntax.class === "WINDOW") settleWindow(syntax, () => rowValues(query, columns));
      else if (isAggregate(syntax)) settleAggregate(syntax);
    }
    settleRows(query, query === statement ? width : undefined);
  }
}
