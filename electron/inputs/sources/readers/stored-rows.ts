// The Parquet files that every reader leaves in the cache, and the SQL that writes them.
import { join } from "node:path";
import { identifier, isIn, literal, readPath } from "../../../platform/sql.ts";
import { LIMITS } from "../refusals.ts";
import type { ParseJob } from "./reader.ts";

/** The columns asked for, and `shift`, which is each row's line number minus its row number. */
export const ROWS_FILE = "rows.parquet";
export const pieceFile = (piece: number): string => `rows-${piece}.parquet`;
/** `line`, `reason` and `text`. Written only when there are any. */
export const MALFORMED_FILE = "malformed.parquet";

/** What SQL Server, PostgreSQL, MySQL and bcp write for an empty value. */
export const NULL_MARKS = ["NULL", "\\N", "\0"];

/** A source column's name in ROWS_FILE, where it must not hide one of DuckDB's virtual columns. */
export const storedName = (column: string): string => identifier(`:${column}`);

/** SQL that is true when the value is one of the marks. */
export function isOneOf(value: string, marks: string[]): string {
  return isIn(
    value,
    marks.map((mark) => `(${textOf(mark)})`),
  );
}

/** Fixed-width exports pad with NUL bytes. */
export const PADDING = [..." \t\r\n\u00a0\0"];

/** SQL text cannot hold a NUL character. */
const textOf = (text: string): string => text.split("\0").map(literal).join(" || chr(0) || ");

export const unpadded = (value: string): string => `trim(${value}, ${textOf(PADDING.join(""))})`;

export const endsIn = (value: string, endings: string[]): string =>
  endings.map((ending) => `suffix(${value}, chr(${ending.codePointAt(0)}))`).join(" OR ");

/** Trimming is slow, so it is kept for the values that this is true of. They can end only in `endings`. */
export function mayBePadded(value: string, endings = PADDING): string {
  return `${value} < '!' OR ${value} > '\u009f' OR ${endsIn(value, endings)}`;
}

/** Null if it is all padding. A lone NUL is left for the source's `nulls` to decide. */
export const trimmed = (value: string): string =>
  `CASE WHEN ${value} = chr(0) THEN ${value} ELSE nullif(${unpadded(value)}, '') END`;

export const trimmedIfPadded = (value: string): string =>
  `CASE WHEN ${value} = '' THEN NULL WHEN ${mayBePadded(value)} THEN ${trimmed(value)} ELSE ${value} END`;

/** The text of a value that a database or file has typed. A key of 7 must not become 7.0. */
export function typedText(text: string, isNumber: boolean, nulls: string[]): string {
  if (!isNumber) return `CASE WHEN NOT ${isOneOf(trimmed(text), nulls)} THEN ${trimmed(text)} END`;
  return `CASE WHEN contains(${text}, '.') AND NOT contains(lower(${text}), 'e')
    THEN rtrim(rtrim(${text}, '0'), '.') ELSE nullif(${text}, '') END`;
}

/**
 * Reads strict CSV as the fields f0, f1 and so on. No text is taken for null here, because DuckDB would drop an
 * extra last field that was null, and so hide a stray separator.
 */
export function readCsv(path: string, delimiter: string, width: number, options: string): string {
  const columns = Array.from({ length: width }, (_, place) => `f${place}: 'VARCHAR'`);
  return `read_csv(${readPath(path)}, auto_detect = false, delim = ${literal(delimiter)}, quote = '"',
    escape = '"', columns = {${columns}}, nullstr = '\n', allow_quoted_nulls = false, strict_mode = true,
    compression = 'none', hive_partitioning = false, ${options})`;
}

/** The options of `readCsv` for a file that Warren has written. */
export const OWN_CSV = `header = false, new_line = '\\n', max_line_size = ${LIMITS.recordBytes + 2 ** 16},
  buffer_size = ${LIMITS.recordBytes * 2}`;

/** One line of such a file. Null becomes empty text. */
export const csvLine = (fields: (string | null)[]): string =>
  `${fields.map((field) => `"${field?.replaceAll('"', '""') ?? ""}"`)}\n`;

/** Streams in parallel and in order. Each thread holds a row group, so wide ones are shorter. */
export function copyTo(path: string, select: string, width: number): string {
  const groupRows = 2048 * Math.max(2, Math.min(30, Math.floor(400 / width)));
  return `COPY (${select}) TO ${literal(path)}
    (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE ${groupRows}, WRITE_BLOOM_FILTER false)`;
}

/** `value` gives the text of the column at a place in the file. */
export type RowsRead = { from: string; shift: string; value(place: number, index: number): string };

function selectRows({ columns, places, limit }: ParseJob<unknown>, rows: RowsRead): string {
  const values = columns.map(
    (column, index) => `${rows.value(places[index] as number, index)} AS ${storedName(column)}`,
  );
  const select = `SELECT ${[`${rows.shift} AS shift`, ...values]} FROM ${rows.from}`;
  return Number.isFinite(limit) ? `${select} LIMIT ${limit}` : select;
}

/** The query that writes ROWS_FILE. */
export const storeRows = (job: ParseJob<unknown>, rows: RowsRead): string =>
  copyTo(join(job.folder, ROWS_FILE), selectRows(job, rows), job.columns.length);

/** The same rows, for a file that is to hold them in another order. Each has its `_place`, counted from 0. */
export const numberedRows = (job: ParseJob<unknown>, rows: RowsRead): string =>
  `SELECT *, row_number() OVER () - 1 AS _place FROM (${selectRows(job, rows)})`;
