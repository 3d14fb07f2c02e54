import type { ReadSettings } from "../../../shared/model/project.ts";

/** Each piece of SQL is a SELECT in parentheses. */
export type LoadedSource = {
  /** A digest of all that the rows depend on. */
  key: string;
  /** `_n` (1 to `rows`, in source order), `_file`, `_row`, and the columns as trimmed text, null when empty. The rows come in any order. */
  sql: string;
  /** The same from only the files that hold some `_n` from `from` up to `to`. */
  around?(from: number, to: number): string;
  /** The same with just one of the columns. DuckDB plans every column that it is given, and a file may have thousands. */
  only?(column: string, from?: number, to?: number): string;
  /** Gives the same for each partition, if the rows were shared out by this column as they were parsed. */
  partitionsBy?(column: string, partitions: number): ((partition: number) => string) | undefined;
  /** The last `_n` in each of the files that `around` chooses from. */
  fileEnds?: number[];
  rows: number;
  /** `_file`, `_line`, `reason` and `text` of each record that is not a row. They have no `_row`. */
  malformed: { count: number; sql: string };
  /** `_file`, `_row` and `_line`: the physical line where each row starts. */
  lines: string;
  /** Each file's own settings, with what reading it has shown, by `_file`. */
  fileSettings: Record<string, ReadSettings>;
  /** For a delta, the delivered rows that are not among `rows`: those that a later row replaced, and the delete marks. */
  delta?: { counts: { superseded: number; deleted: number }; byFile: Record<string, number> };
};
