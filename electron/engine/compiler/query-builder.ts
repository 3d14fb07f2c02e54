import type { Input } from "../../../shared/model/project.ts";
import type { ValueKind } from "../../inputs/sources/format.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { anyFails, type Cell, type Check, carried, check } from "./checks.ts";
import type { Compilation } from "./compilation.ts";
import type { Origin } from "./origin.ts";
import { type JoinKey, type Operator, ORDER, type PlanColumn } from "./plan.ts";
import { namesIn } from "./plan-sql.ts";
import { COUNTED_ROW, MISSED, type Relation, sideColumn, WHOLE_ROW } from "./relation.ts";

/** A value that each row of a query has. */
export type ColumnRef = {
  /** What messages call it. */
  name: string;
  sql: string;
  type: string;
  /** The value's possible problems. They reject a row only in a map that uses the value. */
  checks: Check[];
  origin?: Origin;
  alphabetical?: boolean;
  offsetLost?: boolean;
  /** The key, if a lookup gave the value. `origin` is then that of the key. */
  lookedUp?: ColumnRef;
};

/** Builds a chain of plan nodes from one input, and tracks the names that expressions may use at its end. */
export class QueryBuilder {
  readonly compilation: Compilation;
  readonly relation: Relation;
  /** The names of the input's own columns, and those under each `with` alias. */
  readonly columns = new Map<string, ColumnRef>();
  readonly aliases = new Map<string, Map<string, ColumnRef>>();
  /** What each joined input holds, by its alias. */
  readonly joined = new Map<string, Relation>();
  /** The domains that a `concept` has found, by its alias, where they are known. */
  readonly domains = new Map<string, string[]>();
  /** After grouping: the keys and aggregates, by their canonical text. */
  grouped: Map<string, ColumnRef> | null = null;
  /** Problems that reject a row whichever of its values are used. */
  rowChecks: Check[];
  /** Conditions for a row having a key that a join did not find. */
  missed: string[] = [];
  /** Those of them where the key may have missed only for `.0` or leading zeros. Only maps use these. */
  readonly doubtfulMisses: string[] = [];
  fansOut: boolean;
  /** SQL for a row's place in source order, and for its source file and row. */
  readonly order: string;
  readonly file: string;
  readonly row: string;
  /** The column that `order` was before any concept multiplied rows. */
  inputRow: string;
  /** If a concept has multiplied rows, here or in a view: a column that is equal for those that a window counts as one. */
  countedRow: string | null = null;
  #last: string;
  /** Columns that no node has yet, in levels: each reads only the levels before it. */
  readonly #pending: PlanColumn[][] = [];
  #computed = new Map<string, PlanColumn>();

  /** For a join's other side, `alias` prefixes the names of the `_file`, `_row` and order columns. */
  constructor(compilation: Compilation, input: Input, used: Iterable<string>, alias?: string) {
    const { relations } = compilation.inputs;
    const relation = relations.get(input) as Relation;
    this.compilation = compilation;
    this.relation = relation;
    this.fansOut = relation.fansOut;
    const columns: PlanColumn[] = alias ? [] : [{ name: "_n", sql: "_n" }];
    const take = (sql: string, label: string, name = compilation.freshName(label)): string => {
      columns.push({ name, sql });
      return name;
    };
    const bookkeeping = (name: string, sql = name): string =>
      take(sql, `${alias}${name}`, alias ? undefined : name);
    const { files } = relation;
    // As an enum, the name that every row carries is one byte to sort and store. With several values, DuckDB's threads
    // race when they write it to Parquet, and some rows get empty text.
    const file = bookkeeping("_file", files.length === 1 ? `_file::ENUM(${files.map(literal)})` : "_file");
    this.file = files.length === 1 ? literal(files[0] as string) : `${file}::VARCHAR`;
    this.order = bookkeeping(ORDER);
    this.row = bookkeeping("_row");
    this.inputRow = this.order;

    const problemsOf = (name: string): Check[] =>
      relation.faulty.includes(name) ? [carried(take(sideColumn("problem", name), `${name} problem`))] : [];
    for (const name of used) {
      const { type, origin, ...traits } = relation.columns.get(name) ?? {};
      if (!type) continue;
      const side = (part: "which" | "file" | "row"): string =>
        take(sideColumn(part, name), `${name} ${part}`);
      this.columns.set(name, {
        name,
        sql: take(identifier(name), name),
        type,
        checks: problemsOf(name),
        ...traits,
        origin: origin && {
          columns: origin.columns,
          partial: origin.partial,
          numbersOnly: origin.numbersOnly,
          which: origin.varies ? side("which") : "0",
          file: origin.elsewhere ? side("file") : this.file,
          row: origin.elsewhere ? side("row") : this.row,
        },
      });
    }
    for (const [name, sql, type] of [
      ["_file", `${file}::VARCHAR`, "VARCHAR"],
      ["_row", this.row, "BIGINT"],
      ["_key", `(${file}::VARCHAR || ':' || ${this.row})`, "VARCHAR"],
    ] as const) {
      this.columns.set(name, { name, sql, type, checks: [], alphabetical: true });
    }
    this.rowChecks = problemsOf(WHOLE_ROW);
    if (relation.hasMisses && !alias) this.missed.push(take(MISSED, "missed"));
    if (relation.hasAddedRows && !alias) this.countedRow = take(COUNTED_ROW, "counted row");
    const position = [...relations.keys()].indexOf(input);
    const table = { kind: "input", position, label: relation.label } as const;
    this.#last = compilation.add(alias ?? "source", { kind: "scan", table, columns });
  }

  /** The name of the last node. */
  get last(): string {
    for (const columns of this.#pending.splice(0))
      this.#last = this.compilation.add("computed", { kind: "compute", input: this.#last, columns });
    return this.#last;
  }

  /** Adds a column to each row, and returns its name. The same SQL is computed once. */
  compute(label: string, sql: string, window?: PlanColumn["window"]): string {
    const known = this.#computed.get(sql);
    if (known) return known.name;
    const column = { name: this.compilation.freshName(label), sql, window };
    // It goes in the earliest level that it can, since the windows of one level share a sort.
    const read = new Set(namesIn(sql));
    const level = this.#pending.findLastIndex((columns) => columns.some(({ name }) => read.has(name))) + 1;
    this.#pending[level] ??= [];
    this.#pending[level].push(column);
    this.#computed.set(sql, column);
    return column.name;
  }

  /** Adds a column with the place in source order of the first row that is equal in all the columns of `partitionBy`. */
  firstEqualIn(partitionBy: string[]): string {
    const sql = `min(${ORDER}) OVER (PARTITION BY ${partitionBy})`;
    return this.compute("first of equal rows", sql, { partitionBy, orderBy: [] });
  }

  /** Records how the mapping writes a column that was just computed, for `explain`. */
  writtenAs(name: string, text: string): void {
    const column = this.#pending.flat().find((pending) => pending.name === name);
    if (column) column.text = text;
  }

  /** Adds a node, given the name of the one before it. */
  append(label: string, operator: (input: string) => Operator): void {
    const added = operator(this.last);
    this.#last = this.compilation.add(label, added);
    if (added.kind === "aggregate") this.#computed = new Map();
    // The node may change the set of rows, so earlier window columns cannot be reused.
    else this.#computed = new Map([...this.#computed].filter(([, { window }]) => !window));
  }

  /** Adds to each row the columns of its match in the node `right`, where no row has several. */
  lookUp(label: string, right: string, keys: JoinKey[]): void {
    this.append(`with ${label}`, (input) => ({
      kind: "join",
      type: "left",
      unique: true,
      input,
      right,
      keys,
    }));
  }

  /** Adds a side branch that starts from the rows so far. `build` starts with no row checks, and names its output. */
  branch(build: () => string): string {
    const [last, computed, rowChecks] = [this.last, new Map(this.#computed), this.rowChecks];
    this.rowChecks = [];
    const output = build();
    [this.#last, this.#computed, this.rowChecks] = [last, computed, rowChecks];
    return output;
  }

  /** Keeps the rows that meet the condition, and those for which a problem leaves it undecided. */
  keep(condition: string, undecided: Check[] = [], text?: string): void {
    const orUndecided = undecided.length > 0 ? ` OR ${anyFails(undecided)}` : "";
    this.append("kept", (input) => ({
      kind: "filter",
      input,
      condition: `${condition}${orUndecided}`,
      text,
    }));
    this.rowChecks.push(...undecided);
  }

  /** Adds an output node over the rows so far, without extending the chain, and returns its name. */
  select(
    label: string,
    columns: Record<string, string>,
    { where, ...options }: { where?: string; distinct?: boolean; orderBy?: string[]; from?: string } = {},
  ): string {
    const { from = this.last, ...rest } = options;
    const input = where
      ? this.compilation.add(label, { kind: "filter", input: from, condition: where })
      : from;
    const selected = Object.entries(columns).map(([name, sql]) => ({ name, sql }));
    return this.compilation.add(label, { kind: "select", input, columns: selected, ...rest });
  }

  /** The cell that some values were read from. Where they came from no column, it is the row itself. */
  cellOf(values: Pick<ColumnRef, "name" | "origin">[]): Cell {
    const names = literal([...new Set(values.map(({ name }) => name))].join(", "));
    const origin = values.find((value) => value.origin)?.origin;
    if (!origin) return { column: names, file: this.file, row: this.row };
    const own = origin.columns.map(({ column }) => literal(column));
    const picked =
      new Set(own).size === 1 ? `${own[0]}` : `coalesce([${own}][${origin.which} + 1], ${names})`;
    const column = values.length === 1 ? picked : names;
    if (origin.row === this.row) return { column, file: this.file, row: this.row };
    // A join that found no row has no cell to name.
    const either = (theirs: string, ours: string): string => `if(${origin.row} IS NULL, ${ours}, ${theirs})`;
    return {
      column: either(column, names),
      file: either(origin.file, this.file),
      row: either(origin.row, this.row),
    };
  }

  /** A problem with some values, which it shows. */
  check(when: string, values: ColumnRef[], reason: string, kind?: ValueKind): Check {
    const shown = values.length === 1 ? values[0]?.sql : `concat_ws(', ', ${values.map(({ sql }) => sql)})`;
    return check(when, this.cellOf(values), values.length > 0 ? `${shown}` : "NULL", literal(reason), kind);
  }
}
