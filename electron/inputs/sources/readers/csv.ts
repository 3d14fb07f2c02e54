// Delimited text, plain or gzipped. DuckDB reads a clean file directly, and any other is first rewritten as strict CSV.

import { join } from "node:path";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { remove } from "../../../platform/files.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { literal } from "../../../platform/sql.ts";
import { type CsvLayout, detectDialect } from "../csv/dialect.ts";
import { LineCounter } from "../csv/line-counter.ts";
import { normalizeCsv } from "../csv/normalize.ts";
import { containerOf, unpacked } from "../csv/text.ts";
import { withValue } from "../numbers.ts";
import { type Counted, parseAsUnpacked } from "./gzip-pieces.ts";
import type { ParseJob, SourceReader } from "./reader.ts";
import {
  copyTo,
  endsIn,
  isOneOf,
  MALFORMED_FILE,
  mayBePadded,
  NULL_MARKS,
  numberedRows,
  OWN_CSV,
  PADDING,
  pieceFile,
  ROWS_FILE,
  type RowsRead,
  readCsv,
  storedName,
  storeRows,
  trimmedIfPadded,
  typedText,
  unpadded,
} from "./stored-rows.ts";

type Job = ParseJob<CsvLayout>;
type Queries = Record<"direct" | "numbered" | "normalized" | "multiline" | "malformed", string>;

const rowsPath = ({ folder }: Job): string => join(folder, "rows.csv");
const malformedPath = ({ folder }: Job): string => join(folder, "malformed.csv");

/** The direct query tests the end of each value only for this padding. The rest is cheaper to find in the file's bytes. */
const commonPadding = ({ delimiter }: CsvLayout): string[] => (delimiter === "\t" ? [" ", "\t"] : [" "]);

/** A mark such as 999 is empty in quotes too, since it would otherwise pass for a number or date. */
const isEmptyInQuotes = (mark: string): boolean => /\d/.test(mark);

/** It gives no count for a file that the direct query would misread. */
function lineCounter(layout: CsvLayout): LineCounter {
  const ends = [layout.delimiter, "\r", "\n", '"'];
  const rare = PADDING.filter((padding) => ![...commonPadding(layout), ...ends].includes(padding));
  return new LineCounter([
    // DuckDB cannot tell a quoted NULL, which is text, from a bare one.
    ...layout.nulls.filter((mark) => !isEmptyInQuotes(mark)).map((mark) => `${mark}"`),
    ...rare.flatMap((padding) => ends.map((end) => padding + end)),
  ]);
}

/** Reads the file itself, and fails on any row that needs normalizing. */
function directRows(job: Job): RowsRead {
  const { delimiter, width, nulls, headings } = job.layout;
  const fail = "error('needs normalizing')";
  // Only the columns read can be seen, so a row that might be bare separators needs normalizing.
  const blank = [...new Set([...(job.places.length < 4 ? [0] : []), ...job.places])].map(
    (place) => `(f${place} < '!' OR prefix(f${place}, '\u00a0'))`,
  );
  // So does a row that might repeat the header. A byte order mark may come before its first field.
  const last = Math.max(0, ...job.places);
  const heading = literal(headings[last] ?? "");
  const cell = last > 0 ? `f${last}` : "ltrim(f0, '\ufeff')";
  const repeats = `CASE WHEN strlen(${cell}) = strlen(${heading}) THEN lower(${cell}) = ${heading} AND ${heading} <> '' END`;
  // Most values are numbers or dates, which sort between padding and the marks. Three tests then do for seven.
  const belowMarks = nulls
    .map((mark) => mark.charAt(0))
    .reduce((lowest, first) => (first >= "!" && first < lowest ? first : lowest), "~");
  return {
    from: readCsv(job.file.path, delimiter, width, "header = true, buffer_size = 8388608"),
    shift: `CASE WHEN (${blank.join(" AND ")}) OR ${repeats} THEN ${fail} ELSE 1::BIGINT END`,
    value(place) {
      const value = `f${place}`;
      // DuckDB keeps the quotes of a value that is padded outside them, and cannot say if a padded NULL had any.
      const trimmed = withValue(
        unpadded(value),
        "text",
        (text) => `if(prefix(${text}, '"') OR ${isOneOf(text, nulls)}, ${fail}, nullif(${text}, ''))`,
      );
      return `CASE WHEN ${value} >= '!' AND ${value} < ${literal(belowMarks)} AND NOT (${endsIn(value, commonPadding(job.layout))}) THEN ${value}
        WHEN ${isOneOf(value, ["", ...nulls])} THEN NULL
        WHEN ${mayBePadded(value, commonPadding(job.layout))} THEN ${trimmed} ELSE ${value} END`;
    },
  };
}

const directQuery = (job: Job): string => storeRows(job, directRows(job));
const numberedQuery = (job: Job): string => numberedRows(job, directRows(job));

function normalizedQuery(job: Job, multiline: boolean): string {
  // Threads find their first row by guessing, which line breaks inside values can defeat.
  const options = `${OWN_CSV}, parallel = ${!multiline}`;
  const marks = job.layout.nulls.filter(isEmptyInQuotes);
  return storeRows(job, {
    from: readCsv(rowsPath(job), job.layout.delimiter, job.places.length + 1, options),
    shift: "f0::BIGINT",
    value: (_, index) =>
      marks.length > 0 ? typedText(`f${index + 1}`, false, marks) : trimmedIfPadded(`f${index + 1}`),
  });
}

function malformedQuery(job: Job): string {
  const { width } = job.layout;
  const reason = `CASE f1 WHEN '0' THEN 'has a quote that is not closed where its value ends'
    WHEN '${width}' THEN 'has a value past the last column of the header'
    ELSE 'has ' || f1 || if(f1 = '1', ' field', ' fields') || ' where ${width} are expected' END`;
  const records = readCsv(malformedPath(job), ",", 3, `${OWN_CSV}, parallel = false`);
  const select = `SELECT f0::BIGINT AS line, ${reason} AS reason, f2 AS text FROM ${records}`;
  return copyTo(join(job.folder, MALFORMED_FILE), select, 3);
}

async function runDirectQuery(
  { db, copyInPieces, splitBy }: QueryContext,
  job: Job,
  sql: string,
): Promise<Counted> {
  // Gzip pieces are not partitioned: a small one is parsed here, and all must have one layout.
  const column = job.layout.container === "text" && job.columns.find((name) => name === splitBy);
  const copied = await copyInPieces?.({
    sql,
    reads: job.file.path,
    writes: join(job.folder, ROWS_FILE),
    pathOf: (piece) => join(job.folder, pieceFile(piece)),
    ...(column && { split: { select: numberedQuery(job), key: storedName(column) } }),
  });
  if (!copied) return { rows: await db.run(sql) };
  const { pieces, partitions } = copied;
  return {
    rows: pieces.reduce((sum, rows) => sum + rows),
    pieces,
    ...(column && { split: { column, partitions } }),
  };
}

/** Runs the direct query on a gzip file's text, and counts its lines on the way. */
function readGzip(
  context: QueryContext,
  job: Job,
): [parsed: Promise<Counted>, lines: Promise<number | null>] {
  const counter = lineCounter(job.layout);
  async function* counted(): AsyncGenerator<Buffer> {
    for await (const chunk of unpacked(job.file, 2 ** 22)) {
      counter.add(chunk);
      yield chunk;
    }
  }
  const parsed = parseAsUnpacked(context, counted(), job.folder, (path, folder) => {
    const piece = { ...job, file: { ...job.file, path }, folder };
    return runDirectQuery(context, piece, directQuery(piece));
  });
  return [parsed, parsed.then(() => counter.lines)];
}

/** The number of rows, if the file is one well-formed row to a line. Null for any other file. */
async function parseDirectly(context: QueryContext, job: Job, query: string): Promise<Counted | null> {
  const { db } = context;
  const { layout, countLines } = job;
  const mayBeClean =
    /^utf-?8$/i.test(layout.encoding ?? "utf-8") &&
    layout.quotes !== "ignore" &&
    layout.dataLine === 2 &&
    layout.width === layout.names.length &&
    // With one column, a database console's footer would pass for a row.
    layout.width > 1;
  if (!mayBeClean || !countLines) return null;
  const [parsed, lines] = await Promise.allSettled(
    layout.container === "gzip"
      ? readGzip(context, job)
      : [runDirectQuery(context, job, query), countLines()],
  );
  db.signal?.throwIfAborted();
  // Neither a cluster's failure nor a damaged gzip file is cured by normalizing.
  if (parsed.status === "rejected" && parsed.reason instanceof ProblemError) throw parsed.reason;
  if (parsed.status === "rejected") return null;
  if (lines.status === "fulfilled" && lines.value === parsed.value.rows + 1) return parsed.value;
  await Promise.all(
    (parsed.value.pieces ?? []).map((_, piece) => remove(join(job.folder, pieceFile(piece)))),
  );
  return null;
}

export const csvReader: SourceReader<CsvLayout, Queries> = {
  fileNames: /\.(csv|tsv|psv|tab|txt|dat)(\.gz)?$/i,
  recognizes: () => true,
  lineCounter,

  async readLayout(_, file, settings, wanted) {
    const container = await containerOf(file);
    const { encoding, quotes, nulls = NULL_MARKS } = settings;
    return {
      container,
      encoding,
      quotes,
      nulls,
      ...(await detectDialect(file, container, settings, wanted)),
    };
  },

  queries: (job) => ({
    direct: directQuery(job),
    numbered: numberedQuery(job),
    normalized: normalizedQuery(job, false),
    multiline: normalizedQuery(job, true),
    malformed: malformedQuery(job),
  }),

  async parse(context, job, queries) {
    const { delimiter } = job.layout;
    const direct = await parseDirectly(context, job, queries.direct);
    if (direct !== null) return { ...direct, malformed: 0, delimiter };

    const paths = { rowsPath: rowsPath(job), malformedPath: malformedPath(job) };
    const written = await normalizeCsv({ ...job, ...paths, signal: context.db.signal });
    const rows = await context.db.run(written.multiline ? queries.multiline : queries.normalized);
    if (rows !== written.rows)
      throw new Error(`${job.file.name}: ${written.rows} rows were written, but ${rows} read back`);
    if (written.malformed > 0) await context.db.run(queries.malformed);
    await Promise.all(Object.values(paths).map(remove));
    return { rows, malformed: written.malformed, delimiter };
  },
};
