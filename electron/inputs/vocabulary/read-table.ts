import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import type { CdmField } from "../../../shared/model/cdm.ts";
import { cdmDefinition, cdmTable, SQL_TYPES } from "../../../shared/model/cdm-definition.ts";
import { isInvalidInput } from "../../platform/duckdb-errors.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal, readPath } from "../../platform/sql.ts";
import type { Download } from "./download.ts";
import { CPT4, fileNameOf, vocabularyError } from "./files.ts";

const MAX_HEADER_BYTES = 2 ** 16;
const BAD_ROW = "warren: bad vocabulary row";
const AS_IT_CAME =
  "Use the files as Athena gave them: UTF-8, tab-separated, with the header on the first line.";

/** What the CDM prescribes where a date is not known. */
const BLANK_DATES: Record<string, string> = { valid_start_date: "1970-01-01", valid_end_date: "2099-12-31" };

/** A condition that marks a row as unreadable, and SQL for the words that say why. */
type Fault = { when: string; says: string };

/** The vocabulary tables have the same columns in CDM 5.3 and 5.4. */
const fieldsOf = (table: string): CdmField[] =>
  cdmTable(cdmDefinition("5.4"), table === CPT4 ? "concept" : table).fields;

/** R, and some databases, write these for an empty cell. In a name or a code they are real. */
export const isBlank = (cell: string): string => `coalesce(${cell}, '') IN ('', 'NA', 'NULL', '\\N')`;

function readCell(field: CdmField, cell: string): { value: string; fault?: Fault } {
  const fault = (when: string, expected: string): Fault => ({
    when: `NOT ${isBlank(cell)} AND ${when}`,
    says: `'${field.name} is ''' || left(${cell}, 60) || ''', which is not ${expected}'`,
  });
  if (field.type === "text" && field.length === 1) {
    return {
      value: `CASE WHEN strlen(${cell}) = 1 AND ${cell} <> ' ' THEN upper(${cell}) ${field.required ? "ELSE ''" : ""} END`,
      fault: fault(`strlen(${cell}) > 1`, "a single letter"),
    };
  }
  if (field.type === "text") return { value: field.required ? `trim(${cell})` : `nullif(trim(${cell}), '')` };
  if (field.type === "date") {
    const date = `try_strptime(${cell}, ['%Y%m%d', '%Y-%m-%d'])::DATE`;
    return {
      value: `coalesce(${date}, DATE '${BLANK_DATES[field.name]}')`,
      fault: fault(`${date} IS NULL`, "a date like 20200131"),
    };
  }
  const value = `try_cast(${cell} AS ${SQL_TYPES[field.type]})`;
  if (field.type === "float") return { value, fault: fault(`${value} IS NULL`, "a number") };
  return {
    value: field.required ? `coalesce(${value}, 0)` : value,
    // The cast alone would round a fraction.
    fault: fault(`(${value} IS NULL OR ${value} <> try_cast(${cell} AS DOUBLE))`, "a whole number"),
  };
}

async function readCells(path: string): Promise<{ names: string[]; sql: string }> {
  const [line = ""] = (await text(createReadStream(path, { end: MAX_HEADER_BYTES }))).split(/[\r\n]/, 1);
  const delimiter = /[\t,;|]/.exec(line)?.[0] ?? "\t";
  // Athena never quotes, so a quote is part of a name. Any other program that saved the file does.
  const quote = delimiter === "\t" && !line.includes('"') ? "" : '"';
  const names = line.split(delimiter).map((name) => name.replaceAll('"', "").trim().toLowerCase());
  // Strict mode refuses the mixed line ends that merging CPT4 can leave. Without it, the spare
  // column shows a row that is too long, and null padding one that is too short.
  const columns = [...names, "spare"].map((_, index) => `c${index}: 'VARCHAR'`);
  const sql = `read_csv(${readPath(path)}, columns = {${columns}}, header = true, auto_detect = false,
    delim = ${literal(delimiter)}, quote = '${quote}', escape = '${quote}', nullstr = '\x01',
    strict_mode = ${quote !== ""}, null_padding = true, parallel = ${quote === ""}, buffer_size = ${2 ** 22},
    hive_partitioning = false, compression = 'none')`;
  return { names, sql };
}

function shapeFaults(names: string[]): Fault[] {
  // An editor that trims lines takes the tab before an empty invalid_reason.
  const last = names.length - (names.at(-1) === "invalid_reason" ? 2 : 1);
  return [
    { when: `c${names.length} IS NOT NULL`, says: `'it has more than the header''s ${names.length} fields'` },
    { when: `c${last} IS NULL`, says: `'it has fewer than the header''s ${names.length} fields'` },
  ];
}

async function readTable<T>(
  context: QueryContext,
  file: { label: string; path: string; fields: CdmField[] },
  work: (rows: string) => Promise<T>,
): Promise<T> {
  const { label } = file;
  const { names, sql } = await readCells(file.path);
  if (names.includes("row_change_type")) {
    throw vocabularyError(
      `${label} has a row_change_type column, so it is an Athena delta: it holds only the rows that changed between two releases.`,
      "Download the whole release from Athena, and point `vocabulary` in warren.yaml at that.",
    );
  }
  const cells = file.fields.map(({ name }, index) => {
    if (names.includes(name)) return readCell(file.fields[index] as CdmField, `c${names.indexOf(name)}`);
    const why = names.join().includes("\0") ? "is not UTF-8 text" : `has no column ${name} on its first line`;
    throw vocabularyError(`${label} ${why}.`, AS_IT_CAME);
  });
  const faults = [...shapeFaults(names), ...cells.flatMap((cell) => cell.fault ?? [])];
  const isEmpty = `c0 < '!' AND trim(concat(${names.map((_, index) => `c${index}`)})) = ''`;
  const values = cells.map((cell, index) => `${file.fields[index]?.name} := ${cell.value}`);

  async function firstFault(): Promise<Error> {
    const { row, why } = await context.db.one<{ row: number; why: string }>(`
      SELECT row, CASE ${faults.map((fault) => `WHEN ${fault.when} THEN ${fault.says}`).join(" ")} END AS why
      FROM (SELECT *, row_number() OVER () AS row FROM ${sql})
      WHERE why IS NOT NULL AND NOT (${isEmpty}) ORDER BY row LIMIT 1`);
    return vocabularyError(`${label} cannot be read at row ${row} below the header: ${why}.`, AS_IT_CAME);
  }

  try {
    // As a WHERE clause, the check would come after the caller's filters, and miss the rows that they drop.
    return await work(`(
      SELECT checked.* FROM (
        SELECT CASE WHEN ${isEmpty} THEN NULL
          WHEN ${faults.map((fault) => `(${fault.when})`).join(" OR ")} THEN error('${BAD_ROW}')
          ELSE struct_pack(${values}) END AS checked
        FROM ${sql})
      WHERE checked IS NOT NULL)`);
  } catch (error) {
    const message = error instanceof Error ? error.message : "";
    if (message.split("\n", 1)[0]?.includes(BAD_ROW)) throw await firstFault().catch(asReadError(label));
    throw asReadError(label)(error);
  }
}

const asReadError =
  (label: string) =>
  (error: unknown): unknown => {
    const message = error instanceof Error ? error.message : "";
    if (!isInvalidInput(error)) return error;
    const line = /CSV Error on Line: (\d+)/.exec(message)?.[1];
    const why = /Invalid unicode/.test(message)
      ? "is not UTF-8 text"
      : /Maximum line size/.test(message)
        ? "has a line longer than 2 MB"
        : "cannot be split into fields";
    return vocabularyError(`${label} ${why}${line ? ` (line ${line})` : ""}.`, AS_IT_CAME);
  };

/**
 * Calls `work` with a table of the download as a typed relation, empty if the table is absent.
 * Only the fields in `only` are read and checked.
 */
export function withTable<T>(
  context: QueryContext,
  download: Download,
  { table, only }: { table: string; only?: string[] },
  work: (rows: string) => Promise<T>,
): Promise<T> {
  const fields = fieldsOf(table).filter((field) => only?.includes(field.name) ?? true);
  if (download.has(table)) {
    const label = `The ${download.label}'s ${fileNameOf(table)}`;
    return download.withFile(table, (path) => readTable(context, { label, path, fields }, work));
  }
  return work(`(SELECT ${fields.map((field) => `NULL::${SQL_TYPES[field.type]} AS ${field.name}`)} LIMIT 0)`);
}
