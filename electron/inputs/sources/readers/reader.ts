// What a source format must provide. To add one, write a reader in this folder and list it in index.ts.
import type { ReadSettings } from "../../../../shared/model/project.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import type { LineCounter } from "../csv/line-counter.ts";
import type { SourceFile } from "../source-file.ts";

/** All that decides how a file's bytes become rows, as plain JSON. It is part of the cache key. */
export type FileLayout = {
  container: string;
  /** The header's cells, in lower case. None when the file is empty. */
  headings: string[];
};

export type ParseJob<Layout> = {
  file: SourceFile;
  /** `names` are what mappings call the columns. */
  layout: Layout & { names: string[] };
  columns: string[];
  /** Where each of the columns lies in the file. */
  places: number[];
  /** The reader stops after this many rows. */
  limit: number;
  /** The folder that gets ROWS_FILE and MALFORMED_FILE. */
  folder: string;
  /** What the reader's `lineCounter` found in the whole file. Absent for a sample. */
  countLines?: () => Promise<number | null>;
};

export type Parsed = {
  rows: number;
  /** If it was parsed in pieces: the rows in each, whose files stand in for ROWS_FILE. */
  pieces?: number[];
  /** If each piece's rows are sorted by their PARTITION, which this column gave them. They then have a `_place`. */
  split?: { column: string; partitions: number };
  malformed: number;
  /** The delimiter that was found, if the format has one. */
  delimiter?: string;
  /** The columns whose numbers the file itself types. They are stored with a decimal point. */
  typed?: string[];
};

export type SourceReader<Layout extends FileLayout, Queries = Record<string, string>> = {
  /** Matches the names of files that are offered as sources. */
  fileNames: RegExp;
  /** Whether a file that starts with these bytes, as Latin-1 text, has this format. Names can mislead. */
  recognizes(start: string): boolean;
  /** `wanted` are the columns that the mappings use, which help to tell the header from a title. */
  readLayout(
    context: QueryContext,
    file: SourceFile,
    settings: ReadSettings,
    wanted: string[],
  ): Promise<Layout>;
  /** Every query that `parse` may run. They are part of the cache key. */
  queries(job: ParseJob<Layout>): Queries;
  parse(context: QueryContext, job: ParseJob<Layout>, queries: Queries): Promise<Parsed>;
  /** Receives the file's bytes while they are hashed, which avoids a second read. */
  lineCounter?(layout: Layout): LineCounter;
  /** The tables in a file that can hold several. */
  sheets?(file: SourceFile): Promise<string[]>;
};
