import { join } from "node:path";
import { remove } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal, parquet, readPath } from "../../platform/sql.ts";
import type { SourceFile } from "./files.ts";
import { columnPlaces, type Layout, type TextLayout } from "./header.ts";
import { tidy } from "./normalize-csv.ts";
import { damaged, LIMITS } from "./refusals.ts";

export type ParseJob = {
  file: SourceFile;
  layout: Layout;
  columns: string[];
  limit: number;
  /** As `LineCounter` counts them. Without it, the file is never taken to be clean. */
  countLines?: () => Promise<number | null>;
};

export type Parsed = { rows: number; malformed: number };

/** The columns asked for, and `shift`: how far each row's line is past its number. */
export const ROWS_FILE = "rows.parquet";
/** `line`, `reason` and `text`. Written only when there are any. */
export const MALFORMED_FILE = "malformed.parquet";

/** A source column's name in ROWS_FILE, where it must not hide one of DuckDB's virtual columns. */
export const storedName = (column: string): string => identifier(`:${column}`);

const PADDING = literal(" \t\r\n\u00a0");

const trimmed = (value: string): string => `nullif(trim(${value}, ${PADDING}), '')`;

/** Trimming is dear, so it is kept for the values that may need it. For values of one line. */
function trimmedIfPadded(value: string, firstCases = ""): string {
  const ends = [..." \t\u00a0"].map((padding) => `NOT suffix(${value}, '${padding}')`);
  return `CASE WHEN ${value} BETWEEN '!' AND '\u009f' AND ${ends.join(" AND ")} THEN ${value}
    WHEN ${value} = '' THEN NULL ${firstCases} ELSE ${trimmed(value)} END`;
}

/** No text means null here, for DuckDB would drop an extra last field that did, and hide a stray separator. */
function readCsv(path: string, delimiter: string, width: number, options: string): string {
  const columns = Array.from({ length: width }, (_, place) => `f${place}: 'VARCHAR'`);
  return `read_csv(${readPath(path)}, auto_detect = false, delim = ${literal(delimiter)}, quote = '"',
    escape = '"', columns = {${columns}}, nullstr = '\n', allow_quoted_nulls = false, strict_mode = true,
    compression = 'none', hive_partitioning = false, ${options})`;
}

/** Streams in parallel and in order. Each thread holds a row group, so wide ones are shorter. */
function store(context: QueryContext, path: string, select: string, width: number): Promise<number> {
  const groupRows = 2048 * Math.max(2, Math.min(30, Math.floor(400 / width)));
  return context.db.run(`COPY (${select}) TO ${literal(path)}
    (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE ${groupRows}, WRITE_BLOOM_FILTER false)`);
}

function selectList(shift: string, columns: string[], value: (index: number) => string): string {
  return [
    `${shift} AS shift`,
    ...columns.map((column, index) => `${value(index)} AS ${storedName(column)}`),
  ].join();
}

/** The quick way, for a file that is one well-formed row to a line. Null for any other. */
async function parseClean(
  context: QueryContext,
  job: ParseJob,
  layout: TextLayout,
  folder: string,
): Promise<Parsed | null> {
  const places = columnPlaces(job.file, layout, job.columns);
  const untidy = "error('untidy')";
  // Only the columns read can be seen, so a row that might be bare separators takes the careful way.
  const bare = [...new Set([...(places.length < 4 ? [0] : []), ...places])].map(
    (place) => `(f${place} < '!' OR prefix(f${place}, '\u00a0'))`,
  );
  const list = selectList(
    `CASE WHEN ${bare.join(" AND ")} THEN ${untidy} ELSE 1::BIGINT END`,
    job.columns,
    (index) => {
      const value = `f${places[index]}`;
      // DuckDB keeps the quotes of a value that is padded outside them.
      return trimmedIfPadded(value, `WHEN prefix(ltrim(${value}, ' \t'), '"') THEN ${untidy}`);
    },
  );
  const csv = readCsv(job.file.path, layout.delimiter, layout.width, "header = true, buffer_size = 8388608");
  const [rows, lines] = await Promise.allSettled([
    store(context, join(folder, ROWS_FILE), `SELECT ${list} FROM ${csv}`, places.length),
    job.countLines?.(),
  ]);
  context.db.signal?.throwIfAborted();
  if (rows.status === "rejected" || lines.status === "rejected" || lines.value !== rows.value + 1)
    return null;
  return { rows: rows.value, malformed: 0 };
}

async function parseUntidy(
  context: QueryContext,
  job: ParseJob,
  layout: TextLayout,
  folder: string,
): Promise<Parsed> {
  const { file, columns, limit } = job;
  const places = columnPlaces(file, layout, columns);
  const [rowsPath, malformedPath] = [join(folder, "rows.csv"), join(folder, "malformed.csv")];
  const tidied = await tidy({
    file,
    layout,
    places,
    limit,
    rowsPath,
    malformedPath,
    signal: context.db.signal,
  });
  const strict = `header = false, new_line = '\\n', max_line_size = ${LIMITS.recordBytes + 2 ** 16}, buffer_size = ${LIMITS.recordBytes * 2}`;
  // Threads find their first row by guessing, which line breaks inside values can defeat.
  const csv = readCsv(
    rowsPath,
    layout.delimiter,
    places.length + 1,
    `${strict}, parallel = ${!tidied.multiline}`,
  );
  const trim = tidied.multiline ? trimmed : trimmedIfPadded;
  const list = selectList("f0::BIGINT", columns, (index) => trim(`f${index + 1}`));
  const rows = await store(context, join(folder, ROWS_FILE), `SELECT ${list} FROM ${csv}`, places.length);
  if (rows !== tidied.rows)
    throw new Error(`${file.name}: ${tidied.rows} rows were tidied, but ${rows} read`);
  if (tidied.malformed > 0) {
    const reason = `CASE f1 WHEN '0' THEN 'has a quote that is not closed where its value ends'
      WHEN '${layout.width}' THEN 'has a value past the last column of the header'
      ELSE 'has ' || f1 || if(f1 = '1', ' field', ' fields') || ' where ${layout.width} are expected' END`;
    const records = readCsv(malformedPath, ",", 3, `${strict}, parallel = false`);
    const select = `SELECT f0::BIGINT AS line, ${reason} AS reason, f2 AS text FROM ${records}`;
    await store(context, join(folder, MALFORMED_FILE), select, 3);
  }
  await Promise.all([remove(rowsPath), remove(malformedPath)]);
  return { rows, malformed: tidied.malformed };
}

async function parseParquet(context: QueryContext, job: ParseJob, folder: string): Promise<Parsed> {
  const places = columnPlaces(job.file, job.layout, job.columns);
  const list = selectList("0::BIGINT", job.columns, (index) => trimmed(`f${places[index]}::VARCHAR`));
  const fields = job.layout.names.map((_, place) => `f${place}`);
  const limit = Number.isFinite(job.limit) ? `LIMIT ${job.limit}` : "";
  const select = `SELECT ${list} FROM ${parquet(job.file.path)} AS file(${fields}) ${limit}`;
  const rows = await store(context, join(folder, ROWS_FILE), select, places.length).catch((error: Error) => {
    const ours =
      context.db.signal?.aborted || /^(Out of Memory|IO Error: Could not write)/.test(error.message);
    throw ours ? error : damaged(job.file, "Parquet", error);
  });
  return { rows, malformed: 0 };
}

/** Parses one file into `folder`. */
export async function parseFile(context: QueryContext, job: ParseJob, folder: string): Promise<Parsed> {
  const { layout } = job;
  if (layout.container === "parquet") return parseParquet(context, job, folder);
  const mayBeClean =
    layout.container === "text" &&
    /^utf-?8$/i.test(layout.encoding ?? "utf-8") &&
    layout.dataLine === 2 &&
    layout.width === layout.names.length &&
    job.countLines !== undefined;
  return (
    (mayBeClean && (await parseClean(context, job, layout, folder))) ||
    parseUntidy(context, job, layout, folder)
  );
}
