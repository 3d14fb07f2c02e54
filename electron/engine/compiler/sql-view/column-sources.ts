// Follows a value in a view's SQL back through CTEs and subqueries, to the inputs' columns that it is a copy of.
import { PICKERS } from "../expression/functions.ts";
import type { Syntax } from "../expression/syntax.ts";
import {
  argumentsOf,
  functionOf,
  nameOf,
  partsIn,
  pathOf,
  type Query,
  queriesIn,
  refsOf,
  type TableRef,
} from "./statement.ts";

export type InputColumn = { input: string; column: string };

/** Null stands for a value that the SQL computes. */
export type Sources = (InputColumn | null)[];

/** The arguments of which a call's result is a copy, apart from case, spaces and signs such as <. */
function copiedArguments(value: Syntax): Syntax[] | undefined {
  const [name, given] = [functionOf(value), argumentsOf(value)];
  if (name === "if") return given.slice(1);
  const cutsSigns =
    /^([lr]?trim|replace)$/.test(name) &&
    given.slice(1).every(({ literal }) => literal && /^[<>= ]*$/.test(literal.text ?? ""));
  return cutsSigns || PICKERS.has(name) || /^(nullif|upper|lower)$/.test(name)
    ? given.slice(0, 1)
    : undefined;
}

const sidesOf = ({ children = [], left, right }: Query): Query[] =>
  [...children, left ?? [], right ?? []].flat();

const outputName = (item: Syntax): string | undefined => item.alias?.toLowerCase() ?? pathOf(item).at(-1);

/** The item of a query's own SELECT list that has a name. */
export const selectedAs = (query: Query, name: string | undefined): Syntax | undefined =>
  query.select_list?.find((item) => name !== undefined && outputName(item) === name);

export class ColumnSources {
  readonly #queries: Query[];
  readonly #inputs: Map<TableRef, Set<string>>;
  /** What is being followed, since a recursive CTE leads back to itself. */
  readonly #open = new Set<object>();

  /** `inputs` has the columns of each reference to an input. */
  constructor(statement: Query, inputs: Map<TableRef, Set<string>>) {
    this.#queries = queriesIn(statement);
    this.#inputs = inputs;
  }

  /** A constant has none. */
  of(value: Syntax | undefined, query: Query): Sources {
    if (!value || value.class === "CONSTANT") return [];
    return this.#once(value, () => {
      if (value.column_names) return this.#named(pathOf(value), query, value) ?? [null];
      const results = value.case_checks?.map(({ then_expr }) => then_expr);
      const copied = results
        ? [...results, value.else_expr]
        : value.type === "OPERATOR_COALESCE"
          ? value.children
          : copiedArguments(value);
      return copied ? copied.flatMap((one) => this.of(one, query)) : [null];
    });
  }

  /** Of a query's column, by its name or place. Undefined if it has no such column. */
  output(query: Query, column: string | number): Sources | undefined {
    const sides = sidesOf(query);
    if (sides[0]) {
      const place = sides[0].select_list?.findIndex((item) => outputName(item) === column) ?? -1;
      const wanted = place >= 0 && query.setop_type !== "UNION_BY_NAME" ? place : column;
      const found = sides.map((side) => this.output(side, wanted));
      return found.some(Boolean) ? found.flatMap((sources) => sources ?? [null]) : undefined;
    }
    const stars = query.select_list?.filter((item) => item.class === "STAR") ?? [];
    if (typeof column === "number")
      return stars.length > 0 ? [null] : this.of(query.select_list?.[column], query);
    const item = selectedAs(query, column);
    if (item) return this.of(item, query);
    const replaced = stars
      .flatMap((star) => star.replace_list ?? [])
      .find(({ key }) => key.toLowerCase() === column);
    if (replaced) return this.of(replaced.value, query);
    const isChanged = stars.some((star) => "rename_list" in star);
    return isChanged
      ? [null]
      : stars.length > 0
        ? this.inTables(refsOf(query.from_table), column)
        : undefined;
  }

  #once(part: object, follow: () => Sources): Sources {
    if (this.#open.has(part)) return [];
    this.#open.add(part);
    const sources = follow();
    this.#open.delete(part);
    return sources;
  }

  #outer(query: Query): Query | undefined {
    return this.#queries.find(
      (other) => other !== query && (partsIn(other, false) as object[]).includes(query),
    );
  }

  #named(path: string[], query: Query | undefined, value: Syntax): Sources | undefined {
    if (!query) return undefined;
    const [column = "", table] = path.toReversed();
    const tables = refsOf(query.from_table).filter((ref) => !table || nameOf(ref) === table);
    const alias = table ? undefined : selectedAs(query, column);
    return (
      this.inTables(tables, column) ??
      (alias && alias !== value ? this.of(alias, query) : this.#named(path, this.#outer(query), value))
    );
  }

  #cte(
    name: string | undefined,
    query: Query | undefined,
  ): { query_node: Query; aliases?: string[] } | undefined {
    if (!query) return undefined;
    return (
      query.cte_map?.map?.find(({ key }) => key.toLowerCase() === name)?.value ??
      this.#cte(name, this.#outer(query))
    );
  }

  inTables(tables: TableRef[], column: string): Sources | undefined {
    const found = tables.map((table): Sources | undefined => {
      const name = table.table_name?.toLowerCase();
      const own = this.#inputs.get(table);
      if (own)
        return own.has(column) && !table.column_name_alias ? [{ input: `${name}`, column }] : undefined;
      const cte = this.#cte(
        name,
        this.#queries.find(({ from_table }) => refsOf(from_table).includes(table)),
      );
      const query = table.subquery?.node ?? cte?.query_node;
      if (!query || this.#open.has(table)) return undefined;
      const place = (table.column_name_alias ?? cte?.aliases ?? []).findIndex(
        (one) => one.toLowerCase() === column,
      );
      this.#open.add(table);
      const sources = this.output(query, place >= 0 ? place : column);
      this.#open.delete(table);
      return sources;
    });
    return found.find(Boolean);
  }
}
