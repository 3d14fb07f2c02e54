// SQL sorts text by the alphabet. Where it sorts an input's column of numbers, this makes it sort by their values.
import { InvalidSqlError, type Ordering, type Syntax } from "../expression/syntax.ts";
import { type ColumnSources, type InputColumn, type Sources, selectedAs } from "./column-sources.ts";
import {
  argumentsOf,
  call,
  cast,
  expressionsOf,
  functionOf,
  pathOf,
  type Query,
  queriesIn,
} from "./statement.ts";

/**
 * The type that an input's column of text is sorted as. Null for the alphabet, and for a column that is typed.
 * "ISO" dates are in order by the alphabet, but are compared as timestamps, since a day equals its midnight.
 */
export type SortType = (column: InputColumn) => Promise<"HUGEINT" | "DOUBLE" | "TIMESTAMP" | "ISO" | null>;

/** Some values that are put in order together, and how to sort them by `key` instead. */
type Sorted = {
  sources: Sources;
  rewrite(key: (value: Syntax) => Syntax): void;
  /** Set for a comparison. */
  constants?: string[];
};

const refuse = (what: string) => (): never => {
  throw new InvalidSqlError(
    `${what} would sort a column of numbers or dates by the alphabet. Cast it under 'inputs'.`,
  );
};

/** Several keys, as in (day, version), are each put in their own order. */
function inKey(order: Pick<Ordering, "expression">, sourcesOf: (value: Syntax) => Sources): Sorted[] {
  const { expression } = order;
  if (functionOf(expression) === "row")
    return (expression.arguments ?? []).flatMap((key) => inKey(key, sourcesOf));
  return [
    {
      sources: sourcesOf(expression),
      rewrite: (key) => Object.assign(order, { expression: key(order.expression) }),
    },
  ];
}

function inExpression(syntax: Syntax, sourcesOf: (value: Syntax) => Sources): Sorted[] {
  const byOrder = (order: Pick<Ordering, "expression">): Sorted[] => inKey(order, sourcesOf);
  // With DISTINCT, SQL sorts by nothing but the arguments as they stand.
  const own = syntax.distinct ? [] : [...(syntax.order_bys?.orders ?? []), ...(syntax.arg_orders ?? [])];
  const orders = [...(syntax.orders ?? []), ...own].flatMap(byOrder);
  const name = functionOf(syntax);
  const given = argumentsOf(syntax);
  const [first, second] = given;
  if (/^COMPARE_(LESS|GREATER|(NOT_)?BETWEEN)/.test(syntax.type)) {
    const parts = (["left", "right", "input", "lower", "upper"] as const).filter((part) => syntax[part]);
    const values = parts.map((part) => syntax[part] as Syntax);
    const rewrite: Sorted["rewrite"] = (key) => {
      for (const part of parts) syntax[part] = key(syntax[part] as Syntax);
    };
    return [
      {
        sources: values.flatMap(sourcesOf),
        constants: values.flatMap(({ literal }) => literal?.text ?? []),
        rewrite,
      },
    ];
  }
  if (first && /^(min|max)$/.test(name)) {
    const rewrite: Sorted["rewrite"] = (key) =>
      Object.assign(syntax, {
        function_name: `arg_${name}`,
        qualified_name: { path: [`arg_${name}`] },
        arguments: call(name, first, key(first), ...given.slice(1)).arguments,
        distinct: false,
      });
    return [...orders, { sources: sourcesOf(first), rewrite }];
  }
  if (second && /^(arg_?(min|max)|(min|max)_by)/.test(name))
    return [...orders, ...byOrder(syntax.arguments?.[1] as Ordering)];
  if (syntax.child && /^COMPARE_(LESS|GREATER)/.test(syntax.comparison_type ?? ""))
    return [{ sources: sourcesOf(syntax.child), rewrite: refuse("ALL or ANY") }];
  if (/^(greatest|least|median|quantile.*)$/.test(name))
    return [...orders, { sources: given.flatMap(sourcesOf), rewrite: refuse(name) }];
  return orders;
}

function inOrderBy(query: Query, sources: ColumnSources): Sorted[] {
  const { modifiers = [], select_list: selected } = query;
  const picksRows = modifiers.some(
    ({ type, distinct_on_targets }) => distinct_on_targets || type.startsWith("LIMIT"),
  );
  return modifiers.flatMap(({ orders = [] }) =>
    orders.flatMap((order): Sorted[] => {
      const { expression } = order;
      if (functionOf(expression) === "row") return inKey(order, (value) => sources.of(value, query));
      const path = pathOf(expression);
      const place = expression.literal?.kind === "INTEGER" ? Number(expression.literal.text) - 1 : undefined;
      const name = path.length === 1 ? path[0] : undefined;
      const item = place === undefined ? (selectedAs(query, name) ?? expression) : selected?.[place];
      if (selected && item && item.class !== "STAR")
        return [
          {
            sources: sources.of(item, query),
            rewrite: (key) => Object.assign(order, { expression: key(item) }),
          },
        ];
      // A UNION, and ORDER BY ALL, can sort only by their columns as they stand.
      const columns = expression.class === "STAR" ? [...(selected ?? []).keys()] : [place ?? name ?? ""];
      return (picksRows ? columns : []).map((column) => ({
        sources: sources.output(query, column) ?? [],
        rewrite: refuse("This ORDER BY"),
      }));
    }),
  );
}

function startsWithDay(text: string): boolean {
  const [, year, month, day] = (/^(\d{4})[-/](\d\d?)[-/](\d\d?)/.exec(text) ?? []).map(Number);
  return new Date(Date.UTC(year as number, (month as number) - 1, day)).getUTCMonth() + 1 === month;
}

function commonType(held: Set<string | null>, constants: string[] | undefined): string | null {
  const onlyIso = [...held].every((type) => type === "ISO" || type === null);
  if (onlyIso && (!constants || held.has(null))) return null;
  const types = new Set([...held].map((type) => (type === "ISO" ? "TIMESTAMP" : type)));
  // The other side of a comparison may hold other text too. It is then read as a number where it is one.
  const known = [...types].filter((type) => type !== null);
  if (known.length === 0 || (!constants && types.has(null))) return null;
  const allFit = (pattern: RegExp): boolean => (constants ?? []).every((text) => pattern.test(text));
  if (types.has("TIMESTAMP") && known.length === 1) {
    if ((constants ?? []).every(startsWithDay)) return "TIMESTAMP";
    // A year, a month or a bound such as 2020-02-31 is in order among ISO dates as text.
    if (allFit(/^(\d{4}(-\d\d){0,2})?$/)) return null;
  }
  if (types.has("TIMESTAMP") || constants?.some((text) => /^\d+([-/])\d+\1\d/.test(text)))
    throw new InvalidSqlError(
      "This would compare dates that are written differently by the alphabet. Cast the columns under 'inputs', and write a date as '2020-01-31'.",
    );
  if (types.size === 1 && types.has("HUGEINT") && allFit(/^-?\d+$/)) return "HUGEINT";
  return allFit(/^[-+]?\d*\.?\d+$/) ? "DOUBLE" : null;
}

/** Changes the statement, which DuckDB must have bound as it was written. */
export async function orderNumbers(
  statement: Query,
  sources: ColumnSources,
  sortType: SortType,
): Promise<void> {
  // The innermost come first, since a key is a copy.
  const sorted = queriesIn(statement)
    .reverse()
    .flatMap((query) => [
      ...expressionsOf(query)
        .reverse()
        .flatMap((syntax) => inExpression(syntax, (value) => sources.of(value, query))),
      ...inOrderBy(query, sources),
    ]);
  for (const { sources: columns, rewrite, constants } of sorted) {
    const types = new Set(await Promise.all(columns.map((column) => column && sortType(column))));
    const type = commonType(types, constants);
    if (type) rewrite((value) => cast({ ...structuredClone(value), alias: undefined }, type, true));
  }
}
