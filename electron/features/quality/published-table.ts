// Reads a published table as typed rows for the checks, also from a CSV that was edited by hand.
import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import type { CdmField, CdmTable } from "../../../shared/model/cdm.ts";
import { WIDE_SQL_TYPES } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Source } from "../../../shared/model/project.ts";
import { readerOf, strictFormat } from "../../inputs/sources/format.ts";
import { inferFormats } from "../../inputs/sources/format-inference.ts";
import { readHeader } from "../../inputs/sources/header.ts";
import { type LoadedSource, loadSource } from "../../inputs/sources/load.ts";
import { mayBePadded, trimmedIfPadded } from "../../inputs/sources/readers/stored-rows.ts";
import { hashFile } from "../../platform/file-digests.ts";
import { isWithin } from "../../platform/paths.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal, parquet, readPath } from "../../platform/sql.ts";
import { mistypedName } from "./check.ts";

export type ColumnFacts = {
  filled: number;
  /** Of those, the values that are not of the field's type. */
  mistyped: number;
  /** Its dates or numbers can be read in two ways, so only those in Warren's own format were read. */
  ambiguous?: boolean;
};

type Facts = {
  rows: number;
  /** The CDM's fields that the file has. */
  columns: Record<string, ColumnFacts>;
  /** The file is exactly as Warren writes one, so no value is mistyped. */
  canonical: boolean;
};

/** `sql` has `_row`, and every field of the CDM table, typed, each with its mistyped column. */
export type PublishedTable = Facts & { sql: string };

export type PublishedFile = { path: string; digest: string };

/** A table in the store, with a digest of its rows. `load` gives null if its file must be parsed after all. */
export type StoredTable = { digest: string; load(): Promise<PublishedTable | null> };

const ROWS_FILE = "rows.parquet";

const nothing = (field: CdmField): string =>
  `NULL::${WIDE_SQL_TYPES[field.type]} AS ${identifier(field.name)}`;
const noneMistyped = (field: CdmField): string => `NULL::VARCHAR AS ${identifier(mistypedName(field.name))}`;

/** A database's tables come as scratch copies, whose digests are not worth remembering. */
export function digestOfTable(context: QueryContext, path: string): Promise<string | null> {
  return isWithin(path, context.scratchFolder) ? hashFile(path) : context.digests.of(path);
}

/** Whether the file begins with the CDM's own header, and whether anything follows it. */
async function peek(table: CdmTable, path: string): Promise<"empty" | "canonical" | "other"> {
  const header = table.fields.map((field) => field.name).join(",");
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(header.length + 3)).finally(() => file.close());
  const start = buffer.toString("latin1", 0, bytesRead);
  const line = [`${header}\n`, `${header}\r\n`].find((each) => start.startsWith(each));
  if (!line) return "other";
  return start === line ? "empty" : "canonical";
}

/** Fails on anything but Warren's own format, since DuckDB's casts would quietly round 1.5 or read 0x1F. */
function strictly(field: CdmField, first: boolean): string {
  const text = identifier(field.name);
  // Text is read as from an edited file. Warren's own may end in a space, where it was cut to fit its field.
  if (field.type === "text" && !first) return `${trimmedIfPadded(text)} AS ${text}`;
  const typed = `${text}::${WIDE_SQL_TYPES[field.type]}`;
  const isCanonical = {
    integer: `${typed}::VARCHAR = ${text}`,
    float: `isfinite(${typed}) AND NOT contains(${text}, '_')`,
    date: `${text} LIKE '____-__-__'`,
    datetime: `${text} LIKE '____-__-__ __:__:__'`,
    text: `NOT (${mayBePadded(text)})`,
  }[field.type];
  // With no first value, it may be one of the blank rows that spreadsheets leave.
  const empty = first ? "" : `WHEN ${text} = '' THEN NULL`;
  return `CASE ${empty} WHEN ${isCanonical} THEN ${typed} ELSE error('not canonical') END AS ${text}`;
}

async function countColumns(
  context: QueryContext,
  rows: string,
  fields: CdmField[],
  canonical: boolean,
): Promise<Facts["columns"]> {
  const pairs = fields.map(
    ({ name }) =>
      `[count(${identifier(name)}), ${canonical ? 0 : `count(${identifier(mistypedName(name))})`}]`,
  );
  const { counts } = await context.db.one<{ counts: [number, number][] }>(
    `SELECT [${pairs}] AS counts FROM ${rows}`,
  );
  const columns = fields.map(({ name }, index) => {
    const [read = 0, mistyped = 0] = counts[index] ?? [];
    return [name, { filled: read + mistyped, mistyped }];
  });
  return Object.fromEntries(columns);
}

async function store(
  context: QueryContext,
  select: string,
  fields: CdmField[],
  folder: string,
  canonical: boolean,
): Promise<Facts> {
  const path = join(folder, ROWS_FILE);
  const rows = await context.db.run(
    `COPY (${select}) TO ${literal(path)} (FORMAT parquet, WRITE_BLOOM_FILTER false)`,
  );
  return { rows, columns: await countColumns(context, parquet(path), fields, canonical), canonical };
}

/** Whether every date would be read back from a file as it is. One in the year 10000 would not. */
async function readsBackUnchanged(
  context: QueryContext,
  fields: CdmField[],
  select: string,
): Promise<boolean> {
  const conditions = fields.flatMap(({ name, type }) => {
    const value = identifier(name);
    return type === "date" || type === "datetime"
      ? `${value} >= '0001-01-01' AND ${value} < '10000-01-01'`
      : [];
  });
  const odd = `SELECT 1 FROM (${select}) WHERE NOT (${["true", ...conditions].join(" AND ")}) LIMIT 1`;
  return (await context.db.all(odd)).length === 0;
}

/** `select` has the table's fields in their types, and `_place`. Null if a file of these rows would be read otherwise. */
export async function typedRows(
  context: QueryContext,
  { fields }: CdmTable,
  select: string,
  rows: number,
): Promise<PublishedTable | null> {
  if (!(await readsBackUnchanged(context, fields, select))) return null;
  const typed = fields.map(({ name, type }) => {
    const value = identifier(name);
    return `${type === "text" ? trimmedIfPadded(value) : `${value}::${WIDE_SQL_TYPES[type]}`} AS ${value}`;
  });
  const sql = `(SELECT _place AS _row, ${typed}, ${fields.map(noneMistyped)} FROM (${select}))`;
  return { rows, columns: await countColumns(context, sql, fields, true), canonical: true, sql };
}

/**
 * `nullstr` is a line break, which no unquoted field holds. If empty fields were null, DuckDB would accept
 * a row that ends in an extra one.
 */
function storeCanonical(
  context: QueryContext,
  table: CdmTable,
  path: string,
  folder: string,
): Promise<Facts> {
  const select = `
    SELECT ${table.fields.map((field, index) => strictly(field, index === 0))}
    FROM read_csv(${readPath(path)}, auto_detect = false, header = true, delim = ',', quote = '"', escape = '"',
      nullstr = '\n', allow_quoted_nulls = false, hive_partitioning = false,
      columns = {${table.fields.map(({ name }) => `${literal(name)}: 'VARCHAR'`)}})`;
  return store(context, select, table.fields, folder, true);
}

function notATable(message: string): ProblemError {
  const remedy = "Correct the file and save it as UTF-8 CSV, or run the pipeline to write it again.";
  return new ProblemError({ code: "unreadable_table", message, remedy });
}

async function refuseMalformedRows(
  context: QueryContext,
  name: string,
  { malformed }: LoadedSource,
): Promise<void> {
  if (malformed.count === 0) return;
  const { line } = await context.db.one<{ line: number }>(
    `SELECT min(_line) AS line FROM (${malformed.sql})`,
  );
  const others = malformed.count > 1 ? `, as do ${malformed.count - 1} more` : "";
  throw notATable(`Line ${line} of ${name} has the wrong number of fields${others}.`);
}

/** Reads a file as someone may have edited or saved it, the way that source files are read. */
async function storeEdited(
  context: QueryContext,
  table: CdmTable,
  path: string,
  folder: string,
): Promise<Facts> {
  const name = basename(path);
  const source: Source = { name, patterns: [name], settings: { nulls: [], quotes: "trust" } };
  const files = [{ name, path }];
  const header = await readHeader(
    context,
    source,
    files,
    table.fields.map((field) => field.name),
  );
  const present = table.fields.filter((field) => header.includes(field.name));
  if (present.length === 0) throw notATable(`${name} has no header that names the table's columns.`);
  const loaded = await loadSource(
    context,
    source,
    files,
    present.map((field) => field.name),
  );
  await refuseMalformedRows(context, name, loaded);

  const ambiguous = new Set<string>();
  const relation = { key: loaded.key, sql: loaded.sql, label: name, settings: loaded.fileSettings };
  const read = async ({ name: column, type }: CdmField): Promise<string> => {
    const text = identifier(column);
    if (type === "text") return text;
    if (type === "integer")
      return `CASE WHEN regexp_full_match(${text}, '[+-]?[0-9]+') THEN try_cast(${text} AS BIGINT) END`;
    const formats = await inferFormats(context, { ...relation, name: column }, type).catch((error) => {
      if (!(error instanceof ProblemError)) throw error;
      ambiguous.add(column);
      return {};
    });
    return readerOf(Object.values(formats)[0] ?? strictFormat(context.timeZone), type)(text);
  };
  const columns = await Promise.all(
    table.fields.map(async (field) => {
      if (!present.includes(field)) return [nothing(field), noneMistyped(field)];
      const [text, typed] = [identifier(field.name), await read(field)];
      return [
        `${typed} AS ${text}`,
        `CASE WHEN (${typed}) IS NULL THEN ${text} END AS ${identifier(mistypedName(field.name))}`,
      ];
    }),
  );
  const facts = await store(
    context,
    `SELECT ${columns.flat()} FROM ${loaded.sql} ORDER BY _n`,
    present,
    folder,
    false,
  );
  for (const [column, about] of Object.entries(facts.columns)) about.ambiguous = ambiguous.has(column);
  return facts;
}

/** Parses a table's CSV once, into the cache. Throws when the file cannot be read as a table. */
export async function loadTable(
  context: QueryContext,
  table: CdmTable,
  file: PublishedFile,
): Promise<PublishedTable> {
  const { fields } = table;
  const start = await peek(table, file.path);
  if (start === "empty") {
    const columns = Object.fromEntries(fields.map(({ name }) => [name, { filled: 0, mistyped: 0 }]));
    const sql = `(SELECT 0 AS _row, ${fields.map(nothing)}, ${fields.map(noneMistyped)} LIMIT 0)`;
    return { rows: 0, columns, canonical: true, sql };
  }
  const key = ["published table", 3, fields, file.digest, context.timeZone];
  const { folder, facts } = await context.cache.entry(key, async (draft) => {
    const canonical =
      start === "canonical" && (await storeCanonical(context, table, file.path, draft).catch(() => null));
    const stored =
      canonical ||
      (await storeEdited(context, table, file.path, draft).catch((error) => {
        // The source reader's remedies are settings, which published files do not have.
        throw error instanceof ProblemError ? notATable(error.message) : error;
      }));
    if ((await digestOfTable(context, file.path)) === file.digest) return stored;
    throw new ProblemError({
      code: "table_changed",
      message: `${basename(file.path)} changed while it was being read.`,
      remedy: "Check again.",
    });
  });
  const columns = ["file_row_number + 1 AS _row", "*", ...(facts.canonical ? fields.map(noneMistyped) : [])];
  return { ...facts, sql: `(SELECT ${columns} FROM ${parquet(join(folder, ROWS_FILE))})` };
}
