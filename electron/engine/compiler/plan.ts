// A plan is plain data: the compiler makes it, and the executor runs it. Column names in it are quoted as SQL needs.

/**
 * Rows that the executor supplies. An input's `position` is its place in `inputsOf(selection)`, and a `partitioned` one has
 * only one partition's rows.
 */
export type Table = { label: string } & (
  | { kind: "input"; position: number; partitioned?: boolean }
  | { kind: "index"; table: string; fields: string[] }
  | { kind: "concepts"; alias: string }
);

export type PlanColumn = {
  name: string;
  sql: string;
  /** What `explain` shows in place of `sql`: the mapping's own text, or a plain cast. */
  text?: string;
  /** Only a window function has these: the columns that it partitions by, and those that it orders by. */
  window?: { partitionBy: string[]; orderBy: string[] };
};

export type JoinKey = { left: string; right: string; nullsMatch?: boolean };

/** `input` and `right` name earlier nodes. */
export type Operator =
  | { kind: "scan"; table: Table; columns: PlanColumn[] }
  | { kind: "values"; names: string[]; rows: string[][] }
  /** Adds columns to each row. Those that call `unnest` multiply it, and `renumber` then gives the new `_k`. */
  | { kind: "compute"; input: string; columns: PlanColumn[]; renumber?: string }
  /** `text` is what `explain` shows in place of the condition. */
  | { kind: "filter"; input: string; condition: string; text?: string }
  | {
      kind: "join";
      type: "left" | "inner" | "anti" | "asof";
      input: string;
      right: string;
      keys: JoinKey[];
      condition?: string;
      /** No row has several matches, so a left join that nothing reads can be left out. */
      unique?: boolean;
    }
  /** Keeps the first row of each key. */
  | { kind: "first"; input: string; keys: string[]; orderBy: string[] }
  | { kind: "aggregate"; input: string; keys: string[]; columns: PlanColumn[] }
  | { kind: "select"; input: string; columns: PlanColumn[]; distinct?: boolean; orderBy?: string[] };

export type PlanNode = Operator & { name: string };

/** The keys that one lookup or join did not find. */
export type MissedKeys = {
  alias: string;
  /** What the keys were looked for in. */
  label: string;
  /** Nodes with one column, `key`, a list of text: a row for each miss, and one for each key that exists. */
  missed: string;
  known: string;
  /** The rows are dropped before the output, so its `_missed` does not show them. */
  dropsRows: boolean;
  /** Most rows are not meant to match, so the ledger does not count those that do not. */
  expected: boolean;
  /** The selection's `where` or `unique` reads the join, perhaps through other joins, and so may drop its misses. */
  filteredOn?: boolean;
  /** Misses that differ from a known key only by `.0` or leading zeros are a fault. */
  checksForm: boolean;
};

/** How one map, or one part of a view, makes its rows. Its outputs are named nodes. */
export type Plan = {
  nodes: PlanNode[];
  rows: string;
  /** Nodes of (_file, _row, _problem), for the rows of a joined input whose key is unreadable. */
  unjoinable: string[];
  misses: MissedKeys[];
};

/** The column that puts rows in source order. It is unique. */
export const ORDER = "_k";

export function inputsOfNode(node: Operator): string[] {
  if (node.kind === "scan" || node.kind === "values") return [];
  return node.kind === "join" ? [node.input, node.right] : [node.input];
}
