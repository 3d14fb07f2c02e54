import type { ReadSettings } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import { identifier, literal } from "../../platform/sql.ts";

/**
 * Rows to select from: a source or a view. Besides `columns`, its SQL has `_k` (unique, in source order),
 * `_n` (the same for rows that came of one source row), `_file` and `_row`.
 */
export type Relation = {
  /** Names the rows. Null when there are none to read, as in validation. */
  key: string | null;
  label: string;
  sql: string;
  /** DuckDB's types, by name. */
  columns: Map<string, string>;
  /** Its file is absent, so any column may be asked of it. */
  absent: boolean;
  /** The columns that have a problem column beside them; `ROW` for a problem with the whole row. */
  faulty: Set<string>;
  /** How many source rows it stands for, and whether any made several. */
  records: number;
  fansOut: boolean;
  /** Set when `_file` is the same throughout. */
  onlyFile: string | null;
  /** Every value that `_file` may have. */
  files: string[];
  settings: ReadSettings;
  /** SELECTs, shaped like rejects, of problems that belong to none of its rows, such as a ragged line. */
  strays: string[];
};

/** A view whose rows are made, as a relation of the columns that a reader uses. */
export type BuiltView = (used: Set<string>) => Relation;

export const ROW = "";

export const problemColumn = (column: string): string => identifier(`_problem ${column}`);

/** A relation with no rows. Validation only prints its SQL, so a name serves it better than a query. */
export function emptyRelation(label: string, columns: Map<string, string>, printOnly: boolean): Relation {
  const nulls = [...columns].map(([name, type]) => `, NULL::${type} AS ${identifier(name)}`).join("");
  return {
    key: null,
    label,
    sql: printOnly
      ? identifier(label)
      : `(SELECT 0::BIGINT AS _k, 0::BIGINT AS _n, '' AS _file, 0::BIGINT AS _row${nulls} WHERE false)`,
    columns,
    absent: false,
    faulty: new Set(),
    records: 0,
    fansOut: false,
    onlyFile: null,
    files: [],
    settings: {},
    strays: [],
  };
}

/** One row for each filled cell of the listed columns, which must exist. */
export function unpivoted(
  relation: Relation,
  unpivot: { columns: string[]; name: string; value: string },
): Relation {
  const names = unpivot.columns.map((column) => column.toLowerCase());
  const [name, value] = [identifier(unpivot.name), identifier(unpivot.value)];
  const problems = names.map((column) => (relation.faulty.has(column) ? problemColumn(column) : "NULL"));
  const faulty = problems.some((problem) => problem !== "NULL");
  const made = [
    `_k * ${names.length} + unnest(range(${names.length})) AS _k`,
    `unnest([${unpivot.columns.map(literal)}]) AS ${name}`,
    `unnest([${names.map((column) => `${identifier(column)}::VARCHAR`)}]) AS ${value}`,
    ...(faulty ? [`unnest([${problems}]) AS ${problemColumn(unpivot.value)}`] : []),
  ];
  const filled = `${value} IS NOT NULL${faulty ? ` OR ${problemColumn(unpivot.value)} IS NOT NULL` : ""}`;
  return {
    ...relation,
    key: relation.key && digestOf([relation.key, unpivot]),
    sql: `(FROM (SELECT * EXCLUDE (_k), ${made.join(", ")} FROM ${relation.sql}) WHERE ${filled})`,
    columns: new Map([...relation.columns, [unpivot.name, "VARCHAR"], [unpivot.value, "VARCHAR"]]),
    faulty: new Set([...relation.faulty, ...(faulty ? [unpivot.value] : [])]),
    fansOut: true,
  };
}
