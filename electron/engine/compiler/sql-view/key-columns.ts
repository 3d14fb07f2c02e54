// Finds the inputs' columns whose values a view's SQL tests for equality, as it does to join or group rows.
import type { Syntax } from "../expression/syntax.ts";
import type { ColumnSources, InputColumn, Sources } from "./column-sources.ts";
import { expressionsOf, type Query, queriesIn, refsOf } from "./statement.ts";

/** Values that rows are grouped by, as one side, or that are matched, as several. */
export type Equality = { sides: Sources[]; constants: string[] };

/** One column that rows are grouped by, or two that are matched. */
export type KeyColumns = [InputColumn] | [InputColumn, InputColumn];

const EQUALS = /^COMPARE_((NOT_?)?(EQUAL|DISTINCT_FROM|IN))$/;

export const knownColumns = (sources: Sources): InputColumn[] => sources.filter((one) => one !== null);

const unique = <Item>(items: Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

function inQuery(query: Query, sources: ColumnSources, names: string[]): Equality[] {
  const of = (value: Syntax | undefined): Sources => sources.of(value, query);
  const among = (...sides: (Sources | undefined)[]): Equality => ({
    sides: sides.map((side) => side ?? []),
    constants: [],
  });
  // A cast to a whole number mends padding, but not rounding.
  const matched = (value: Syntax | undefined): Sources =>
    /int/i.test(value?.type_expr?.type_name ?? "") ? [null, ...of(value?.child)] : of(value);
  const expressions = expressionsOf(query);
  const grouping = [
    ...(query.group_expressions ?? []),
    ...expressions.flatMap(({ partitions = [] }) => partitions),
  ];
  const subtracted = /^(INTERSECT|EXCEPT)/.test(query.setop_type ?? "") ? (query.children ?? []) : [];
  return [
    ...grouping.map((key) => among(of(key))),
    ...expressions.flatMap(({ type, left, right, child, children = [left, right], subquery }) => {
      if (subquery && child) return among(of(child), sources.output(subquery.node as Query, 0));
      if (!EQUALS.test(type)) return [];
      return {
        sides: children.map(matched),
        constants: children.flatMap((value) => value?.literal?.text ?? []),
      };
    }),
    ...refsOf(query.from_table).flatMap(({ ref_type, using_columns = [], left, right }) =>
      (ref_type === "NATURAL" ? names : using_columns).map((name) =>
        among(...[left, right].map((side) => sources.inTables(refsOf(side), name.toLowerCase()))),
      ),
    ),
    ...(subtracted[0]?.select_list ?? []).map((_, place) =>
      among(...subtracted.map((side) => sources.output(side, place))),
    ),
  ];
}

/** `names` are those of all the inputs' columns. */
export const equalitiesIn = (statement: Query, sources: ColumnSources, names: string[]): Equality[] =>
  unique(queriesIn(statement).flatMap((query) => inQuery(query, sources, names)));

const each = (sources: Sources): KeyColumns[] => knownColumns(sources).map((column) => [column]);

/** A side that is partly computed may be mending its keys' padding. */
function pairs(left: Sources, right: Sources): KeyColumns[] {
  if (left.length === 0 || right.length === 0) return [];
  if ([...left, ...right].includes(null)) return each([...left, ...right]);
  return knownColumns(left).flatMap((one) => knownColumns(right).map((other): KeyColumns => [one, other]));
}

export const keyColumns = (equalities: Equality[]): KeyColumns[] =>
  unique(
    equalities.flatMap(({ sides: [first = [], ...others] }) =>
      others.length === 0 ? each(first) : others.flatMap((other) => pairs(first, other)),
    ),
  );
