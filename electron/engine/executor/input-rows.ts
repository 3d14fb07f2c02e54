import { identifier } from "../../platform/sql.ts";
import type { Relation } from "../compiler/relation.ts";

/** A source or view, ready to be read. */
export type InputRows = {
  relation: Relation;
  /** It has at least the `columns` given, as quoted names. Its text changes whenever its rows do. */
  sql(columns: Set<string>): string;
  /** For a view that was made partition by partition: the same for one partition. */
  partition?(partition: number, columns: Set<string>): string;
  /** Gives `partition`, if the rows were shared out by this column as they were parsed. */
  partitionsBy?(column: string, partitions: number): InputRows["partition"];
  /** Like `sql`, but it reads only the files that hold some `_k` from `from` up to `to`. */
  around?(from: number, to: number): string;
  /** The SQL of those of `_n`, `_file` and `_row` that follow from `_k`, and so need not be stored in a copy. */
  implied?: Record<string, string>;
  /** Every `_k` is below this, where that is known without a query. */
  end?: number;
  /** How many source rows it stands for. */
  records: number;
  /** For a view, the rows that `missing: skip` left out of it. */
  skipped?: number;
  /** For a delta, the delivered rows that are not among its records. */
  delta?: { superseded: number; deleted: number };
  /** SELECTs of the rejects that belong to none of its rows, such as a ragged line. */
  rejects: string[];
};

/** A query of the rows whose `_k` is from `from` up to, but not including, `to`. */
export const rowsBetween = (input: InputRows, columns: Set<string>, from: number, to: number): string =>
  `FROM ${input.around?.(from, to) ?? input.sql(columns)} WHERE _k >= ${from} AND _k < ${to}`;

/** An input with no rows. Schema-only SQL is only printed, so a name serves it better than a query. */
export function withoutRows(relation: Relation, schemaOnly: boolean): InputRows {
  const nulls = [...relation.columns]
    .map(([name, { type }]) => `, NULL::${type} AS ${identifier(name)}`)
    .join("");
  const none = `(SELECT 0::BIGINT AS _k, 0::BIGINT AS _n, '' AS _file, 0::BIGINT AS _row${nulls} WHERE false)`;
  return { relation, sql: () => (schemaOnly ? identifier(relation.label) : none), records: 0, rejects: [] };
}

export const malformedRejects = (malformed: string): string =>
  `SELECT _file, NULL::BIGINT AS _row, _line AS line, NULL::VARCHAR AS "column", text AS value, reason,
    _file AS _rejected_file, NULL::BIGINT AS _rejected_row FROM ${malformed}`;
