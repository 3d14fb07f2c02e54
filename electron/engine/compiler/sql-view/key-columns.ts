// Finds the inputs' columns by which a view's SQL joins or groups rows.
import type { Syntax } from "../expression/syntax.ts";
import type { ColumnSources, InputColumn, Sources } from "./column-sources.ts";
import { expressionsOf, type Query, queriesIn, refsOf } from "./statement.ts";

/** One column that rows are grouped by, or two that are matched. */
export type KeyColumns = [InputColumn] | [InputColumn, InputColumn];

const known = (sources: Sources): InputColumn[] => sources.filter((one) => one !== null);

const each = (sources: Sources): KeyColumns[] => known(sources).map((column) => [column]);

/** A side that is partly computed may be mending its keys' padding. */
function pairs(left: Sources = [], right: Sources = []): KeyColumns[] {
  if (left.length === 0 || right.length === 0) return [];
  if ([...left, ...right].includes(null)) return each([...left, ...right]);
  return known(left).flatMap((one) => known(right).map((other): KeyColumns => [one, other]));
}

function inQuery(query: Query, sources: ColumnSources): KeyColumns[] {
  const of = (value: Syntax | undefined): Sources => sources.of(value, query);
  // A cast to a whole number mends padding, but not rounding.
  const matched = (value: Syntax | undefined): Sources =>
    /int/i.test(value?.type_expr?.type_name ?? "") ? [null, ...of(value?.child)] : of(value);
  const expressions = expressionsOf(query);
  const grouping = [
    ...(query.group_expressions ?? []),
    ...expressions.flatMap(({ partitions = [] }) => partitions),
  ];
  return [
    ...each(grouping.flatMap(of)),
    ...expressions.flatMap(({ type, left, right, child, subquery }) => {
      if (subquery && child) return pairs(of(child), sources.output(subquery.node as Query, 0));
      return type === "COMPARE_EQUAL" ? pairs(matched(left), matched(right)) : [];
    }),
    ...refsOf(query.from_table).flatMap(({ using_columns = [], left, right }) =>
      using_columns.flatMap((name) =>
        pairs(
          sources.inTables(refsOf(left), name.toLowerCase()),
          sources.inTables(refsOf(right), name.toLowerCase()),
        ),
      ),
    ),
  ];
}

export function keyColumns(statement: Query, sources: ColumnSources): KeyColumns[] {
  const all = queriesIn(statement).flatMap((query) => inQuery(query, sources));
  return [...new Map(all.map((columns) => [JSON.stringify(columns), columns])).values()];
}
