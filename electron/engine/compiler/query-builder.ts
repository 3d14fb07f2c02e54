import { identifier, literal } from "../../platform/sql.ts";
import { ORDER } from "./expression/tree.ts";
import { problemColumn, type Relation, ROW } from "./relation.ts";

/** A row has a problem `when` this holds. `detail` gives the JSON text [column, value, reason]. */
export type Check = { when: string; detail: string };

/** With `byFile`, the frame's `_file` is that of the column, so each file can have its own spelling. */
export type Origin = { relation: Relation; column: string; byFile: boolean };

/** A value that each row of a frame has. */
export type Slot = {
  /** What messages call it. */
  name: string;
  sql: string;
  type: string;
  /** They count only for the rows of a map that uses the value. */
  checks: Check[];
  /** The column that it is, unchanged, so that its spelling can be decided. */
  origin?: Origin;
};

export const check = (when: string, column: string, value: string, reason: string): Check => ({
  when,
  detail: `to_json([${literal(column)}, (${value})::VARCHAR, ${literal(reason)}])::VARCHAR`,
});

export const carried = (column: string): Check => ({ when: `${column} IS NOT NULL`, detail: column });

export const checksOf = (slots: { checks: Check[] }[]): Check[] => [
  ...new Set(slots.flatMap((slot) => slot.checks)),
];

export const anyFails = (checks: Check[]): string =>
  `coalesce(${checks.map(({ when }) => when).join(" OR ") || "false"}, false)`;

/** The detail of a row's first problem, or null. */
export function firstProblem(checks: Check[]): string {
  const cases = [...new Set(checks)].map(({ when, detail }) => `WHEN ${when} THEN ${detail}`);
  return cases.length > 0 ? `CASE ${cases.join("\n    ")} END` : "NULL::VARCHAR";
}

/** A query under construction, one stage after another, and the names that expressions may use in it. */
export class QueryBuilder {
  readonly relation: Relation;
  /** By name, or by alias and name. */
  columns = new Map<string, Slot>();
  aliases = new Map<string, Map<string, Slot>>();
  /** After grouping: the keys and aggregates, by their canonical text. */
  grouped: Map<string, Slot> | null = null;
  rowChecks: Check[] = [];
  fansOut: boolean;
  strays: string[];
  /** The column that `_k` was before any concept multiplied rows. */
  inputRow = ORDER;
  readonly #names: Set<string>;
  readonly #stages: string[] = [];
  #last = "";
  /** Columns that no stage has yet, in levels: each reads only the levels before it. */
  readonly #pending: { column: string; sql: string }[][] = [];
  #computed = new Map<string, string>();

  /** A frame that will be joined to another shares its `names`. */
  constructor(relation: Relation, used: Iterable<string>, beside?: QueryBuilder) {
    this.relation = relation;
    this.fansOut = relation.fansOut;
    this.strays = [...relation.strays];
    this.#names = beside ? beside.#names : new Set();
    // As an enum, the name that every row carries is one byte to sort and store.
    const file = relation.files.length > 0 ? `_file::ENUM(${relation.files.map(literal)}) AS _file` : "_file";
    const selected = ["_k", "_n", file, "_row"];
    const take = (column: string, name: string): string => {
      const sql = this.freshName(name);
      selected.push(column === sql ? sql : `${column} AS ${sql}`);
      return sql;
    };
    const problemsOf = (name: string): Check[] =>
      relation.faulty.has(name) ? [carried(take(problemColumn(name), `${name} problem`))] : [];
    for (const [name, sql, type] of [
      ["_file", "_file::VARCHAR", "VARCHAR"],
      ["_row", "_row", "BIGINT"],
      ["_key", "(_file::VARCHAR || ':' || _row)", "VARCHAR"],
    ] as const) {
      this.columns.set(name, { name, sql, type, checks: [] });
    }
    for (const name of used) {
      const type = relation.columns.get(name);
      if (!type || this.columns.has(name)) continue;
      const origin = { relation, column: name, byFile: !beside && relation.onlyFile === null };
      this.columns.set(name, {
        name,
        sql: take(identifier(name), name),
        type,
        checks: problemsOf(name),
        origin,
      });
    }
    this.rowChecks = problemsOf(ROW);
    this.#push("source", `SELECT ${selected.join(", ")} FROM ${relation.sql}`);
  }

  freshName(wanted: string): string {
    const base = wanted.toLowerCase().replace(/^_+/, "").slice(0, 60) || "value";
    let name = base;
    for (let count = 2; this.#names.has(name); count++) name = `${base}_${count}`;
    this.#names.add(name);
    return identifier(name);
  }

  /** Adds a column to each row, and returns its name. The same SQL is computed once. */
  add(name: string, sql: string): string {
    const known = this.#computed.get(sql);
    if (known) return known;
    const column = this.freshName(name);
    // As early as what it reads allows: windows of one stage share a sort.
    const level =
      this.#pending.findLastIndex((added) => added.some((other) => sql.includes(other.column))) + 1;
    this.#pending[level] = [...(this.#pending[level] ?? []), { column, sql }];
    this.#computed.set(sql, column);
    return column;
  }

  /** Adds a stage, given the name of the one before it. */
  stage(name: string, select: (previous: string) => string): void {
    this.#flush();
    this.#push(name, select(this.#last));
  }

  /** Keeps the rows that meet the condition, and those for which a problem leaves it undecided. */
  keep(condition: string, undecided: Check[]): void {
    const rescue = undecided.length > 0 ? ` OR ${anyFails(undecided)}` : "";
    this.stage("kept", (previous) => `SELECT * FROM ${previous} WHERE ${condition}${rescue}`);
    this.rowChecks.push(...undecided);
    // A window over the earlier rows is not that window over these.
    this.#computed = new Map([...this.#computed].filter(([sql]) => !sql.includes(" OVER (")));
  }

  /** Forgets every column: the next stage makes new rows. */
  restart(): void {
    this.#flush();
    this.#computed = new Map();
  }

  select(columns: string[], rest = ""): string {
    this.#flush();
    return `WITH ${this.#stages.join(",\n")}\nSELECT\n  ${columns.join(",\n  ")}\nFROM ${this.#last}${rest && ` ${rest}`}`;
  }

  #flush(): void {
    for (const added of this.#pending.splice(0)) {
      const columns = added.map(({ column, sql }) => `${sql} AS ${column}`).join(",\n    ");
      this.#push("computed", `SELECT *,\n    ${columns}\n  FROM ${this.#last}`);
    }
  }

  #push(name: string, select: string): void {
    this.#last = this.freshName(`${name} rows`);
    this.#stages.push(`${this.#last} AS (\n  ${select})`);
  }
}
