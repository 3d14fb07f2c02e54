import { identifier } from "../../platform/sql.ts";
import type { SourceColumn } from "./questions.ts";

/** Where the values of a relation's column were read. */
export type ColumnOrigin = {
  columns: SourceColumn[];
  /** The relation has a `which` column for it, since rows differ in which of `columns` they came from. */
  varies: boolean;
  /** Some values come from none of them. */
  partial: boolean;
  numbersOnly?: boolean;
  /** The relation has `file` and `row` columns for it, since the value is not from the row's own source row. */
  elsewhere: boolean;
};

export type ColumnShape = {
  /** As DuckDB names it. */
  type: string;
  origin?: ColumnOrigin;
  /** It was cast to text, so it sorts by the alphabet whatever it holds. */
  alphabetical?: boolean;
  /** It is an instant by its type, but holds times as they were written, without their offsets. */
  offsetLost?: boolean;
};

/**
 * What the compiler knows of a source or view. Besides `columns`, its rows have `_k` (unique, in source order),
 * `_n` (the same for rows that came of one source row), `_file` and `_row`.
 */
export type Relation = {
  label: string;
  columns: Map<string, ColumnShape>;
  /** Its file is absent, so any column may be asked of it. */
  absent: boolean;
  /** For the source of a test, which counts as absent: the columns that the test gives. */
  given?: string[];
  /** The columns that have a `problem` column. `WHOLE_ROW` is among them if a row can have a problem of its own. */
  faulty: string[];
  /** It has the column `MISSED`. */
  hasMisses?: boolean;
  /** It has the column `COUNTED_ROW`. */
  hasAddedRows?: boolean;
  /** One source row may have made several of its rows. */
  fansOut: boolean;
  /** One of its rows may stand for a group of source rows. */
  grouped: boolean;
  /** Every value that `_file` may have. Empty if the files have not been read. */
  files: string[];
  /**
   * Its rows can be shared out by patient, and these columns hold the patient's key. A view that was made partition
   * by partition may have none. Reference data has no list at all.
   */
  patient?: string[];
};

export const WHOLE_ROW = "";

/** True for a view's rows with a key that one of its joins did not find. */
export const MISSED = identifier("_missed in view");

/** Equal for a view's rows that only a code's several targets have made of one. */
export const COUNTED_ROW = identifier("_counted row in view");

/** The name of a column that says more about another: its first problem, or a part of its origin. */
export const sideColumn = (part: "problem" | "which" | "file" | "row", column: string): string =>
  identifier(`_${part} ${column}`);
