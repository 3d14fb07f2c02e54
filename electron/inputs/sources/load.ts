import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Delta, Source } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { PARTITION, type QueryContext } from "../../platform/query-context.ts";
import { byFile, identifier, literal, readPath } from "../../platform/sql.ts";
import { currentState, deltaColumns } from "./delta.ts";
import { loadFile, type ParsedFile } from "./file-cache.ts";
import { columnPlaces } from "./header.ts";
import type { LoadedSource } from "./loaded-source.ts";
import { MALFORMED_FILE, pieceFile, ROWS_FILE, storedName } from "./readers/stored-rows.ts";
import { deltaOf, settingsOf, withFindings } from "./settings.ts";
import type { SourceFile } from "./source-file.ts";

export type { LoadedSource };

const FILES_AT_ONCE = 4;

const total = (counts: number[]): number => counts.reduce((sum, count) => sum + count, 0);

/** One Parquet file of a parsed file, which may have been parsed in pieces. */
type StoredFile = ParsedFile & { stored: string };

/** The rows before it: `offset` in the source, and `skipped` in its own file. */
type Piece = StoredFile & { offset: number; skipped: number };

function piecesOf(parsed: ParsedFile[]): Piece[] {
  let offset = 0;
  return parsed.flatMap((one) => {
    const start = offset;
    return (one.pieces ?? [one.rows]).map((rows, position) => {
      const piece = {
        ...one,
        stored: one.pieces ? pieceFile(position) : ROWS_FILE,
        rows,
        offset,
        skipped: offset - start,
      };
      offset += rows;
      return piece;
    });
  });
}

/** One scan of all the files, however many: a union would nest too deep. */
function select(
  parsed: StoredFile[],
  fields: [name: string, type: string, sql: string][],
  where = "",
): string {
  const list = fields.map(
    ([name, type, sql]) => `${parsed.length > 0 ? sql : `NULL::${type}`} AS ${identifier(name)}`,
  );
  if (parsed.length === 0) return `(SELECT ${list.join(", ")} WHERE false)`;
  const paths = parsed.map((one) => readPath(join(one.folder, one.stored)));
  return `(SELECT ${list.join(", ")} FROM read_parquet([${paths}], hive_partitioning = false, union_by_name = ${parsed.length > 1})${where})`;
}

const fileName = (parsed: ParsedFile[]): string => byFile(parsed.map((one) => literal(one.file.name)));

/** A row's number, counted on from the rows that are `before` its piece. */
function rowAfter(pieces: Piece[], before: "offset" | "skipped"): string {
  const row = `${pieces.some(({ split }) => split) ? "coalesce(_place, file_row_number)" : "file_row_number"} + 1`;
  const starts = pieces.map((piece) => piece[before]);
  return starts.some(Boolean) ? `${row} + ${byFile(starts.map((rows) => `${rows}::BIGINT`))}` : row;
}

const rowInFile = (pieces: Piece[]): string => rowAfter(pieces, "skipped");

function combine(source: Source, parsed: ParsedFile[], columns: string[]): LoadedSource {
  const placed = piecesOf(parsed);
  const rowsOf = (some: Piece[], wanted = columns, where = ""): string =>
    select(
      some,
      [
        ["_n", "BIGINT", rowAfter(some, "offset")],
        ["_file", "VARCHAR", fileName(some)],
        ["_row", "BIGINT", rowInFile(some)],
        ...wanted.map((column): [string, string, string] => [
          column,
          "VARCHAR",
          some.some(({ layout }) => layout.names.includes(column)) ? storedName(column) : "NULL::VARCHAR",
        ]),
      ],
      where,
    );
  const holding = (from = 0, to = Infinity): Piece[] =>
    placed.filter((one) => one.offset + 1 < to && one.offset + one.rows >= from);
  const flawed = parsed.filter((one) => one.malformed > 0).map((one) => ({ ...one, stored: MALFORMED_FILE }));
  const fileSettings = Object.fromEntries(
    parsed.map((one) => [one.file.name, withFindings(settingsOf(source, one.file.name), one)]),
  );
  return {
    key: digestOf([parsed.map((one) => [one.file.name, one.key]), columns.toSorted(), fileSettings]),
    sql: rowsOf(placed),
    around: (from, to) => rowsOf(holding(from, to)),
    only: (column, from, to) => rowsOf(holding(from, to), columns.includes(column) ? [column] : []),
    partitionsBy: (column, partitions) =>
      placed.length > 0 && placed.every(({ split }) => isDeepStrictEqual(split, { column, partitions }))
        ? (partition) =>
            rowsOf(
              placed,
              columns,
              ` WHERE ${PARTITION} = ${partition} /* ${digestOf([column, partitions])} */`,
            )
        : undefined,
    fileEnds: placed.map((one) => one.offset + one.rows),
    rows: total(parsed.map((one) => one.rows)),
    malformed: {
      count: total(flawed.map((one) => one.malformed)),
      sql: select(flawed, [
        ["_file", "VARCHAR", fileName(flawed)],
        ["_line", "BIGINT", "line"],
        ["reason", "VARCHAR", "reason"],
        ["text", "VARCHAR", "text"],
      ]),
    },
    lines: select(placed, [
      ["_file", "VARCHAR", fileName(placed)],
      ["_row", "BIGINT", rowInFile(placed)],
      ["_line", "BIGINT", `${rowInFile(placed)} + shift`],
    ]),
    fileSettings,
  };
}

async function parseAll(
  context: QueryContext,
  source: Source,
  files: SourceFile[],
  columns: string[],
): Promise<ParsedFile[]> {
  const parsed: ParsedFile[] = [];
  for (let first = 0; first < files.length; first += FILES_AT_ONCE) {
    const batch = files.slice(first, first + FILES_AT_ONCE);
    // Wait for every file, so that the failure reported is always that of the first file.
    const results = await Promise.allSettled(
      batch.map((file) => loadFile(context, source, file, columns, Infinity)),
    );
    for (const result of results) {
      if (result.status === "rejected") throw result.reason;
      if (result.value) parsed.push(result.value);
    }
  }
  return parsed;
}

/**
 * A full delivery, which the deltas follow, often has no column for the delete mark. If a second file lacks it, or has a
 * heading much like it, the name is probably wrong, and every delete would be read as a row.
 */
function requireDeleteColumn(parsed: ParsedFile[], mark: string): void {
  const { marked = [], lacking = [] } = Object.groupBy(parsed, ({ layout }) =>
    layout.names.includes(mark) ? "marked" : "lacking",
  );
  const others = new Set(marked.flatMap(({ layout }) => layout.names));
  // Any two short names are within two letters of each other, as op and id are.
  const isLike = (name: string): boolean =>
    !others.has(name) &&
    (mark.length > 3
      ? didYouMean(mark, [name]) !== ""
      : name.split("_").includes(mark) || (marked.length > 0 && name.startsWith(mark)));
  const suspect = lacking[1] ?? lacking.find(({ layout }) => layout.names.some(isLike));
  if (suspect) columnPlaces(suspect.file, suspect.layout, [mark]);
}

async function loadDelta(
  context: QueryContext,
  source: Source,
  files: SourceFile[],
  columns: string[],
  delta: Delta,
): Promise<LoadedSource> {
  const mark = delta.deleted?.column;
  const needed = deltaColumns({ ...delta, deleted: undefined });
  const optionalColumns = [...(source.optionalColumns ?? []), ...(mark ? [mark] : [])].filter(
    (name) => !needed.includes(name),
  );
  const held = [...new Set([...columns, ...deltaColumns(delta)])];
  const parsed = await parseAll(
    { ...context, splitBy: undefined },
    { ...source, optionalColumns },
    files,
    held,
  );
  if (mark) requireDeleteColumn(parsed, mark);
  return currentState(context, source.name, combine(source, parsed, held), delta, columns);
}

/** Parses the columns of a source into the cache, unless they are there. */
export async function loadSource(
  context: QueryContext,
  source: Source,
  files: SourceFile[],
  columns: string[],
): Promise<LoadedSource> {
  const distinct = [...new Set(columns)];
  const delta = deltaOf(source, files);
  if (delta) return loadDelta(context, source, files, distinct, delta);
  return combine(source, await parseAll(context, source, files, distinct), distinct);
}

/** The first rows only, as quickly from a large file as from a small one. */
export async function sampleSource(
  context: QueryContext,
  source: Source,
  files: SourceFile[],
  columns: string[],
  rows: number,
): Promise<LoadedSource> {
  if (deltaOf(source, files)) {
    // Any delivery may replace one of the first rows, so all are read.
    const whole = await loadSource(context, source, files, columns);
    const kept = Math.min(rows, whole.rows);
    const sql = `(FROM ${whole.sql} WHERE _n <= ${kept})`;
    return { ...whole, key: digestOf([whole.key, kept]), sql, rows: kept };
  }
  const distinct = [...new Set(columns)];
  const parsed: ParsedFile[] = [];
  let missing = rows;
  for (const file of files) {
    const one = missing > 0 ? await loadFile(context, source, file, distinct, missing) : null;
    if (one) parsed.push(one);
    missing -= one?.rows ?? 0;
  }
  return combine(source, parsed, distinct);
}
