// Reads the layout of OHDSI's own maps of local codes, where a row holds a local concept and one of its links.
import type { QueryContext } from "../../../platform/query-context.ts";
import { identifier, literal } from "../../../platform/sql.ts";
import { readHeader } from "../../sources/header.ts";
import { dateOf, idOf } from "../code-map.ts";
import { loadCodeMap } from "../code-map-file.ts";
import { CUSTOM_MAPPING, KNOWN_COLUMNS, layoutOf } from "../code-map-layouts.ts";
import { vocabularyError } from "../files.ts";
import { NO_END, NO_START } from "../periods.ts";
import { isBlank } from "../read-table.ts";
import type { LocalFile } from "./files.ts";

/** The columns that define a concept. Each needs a value. */
const REQUIRED_COLUMNS = [
  "source_concept_id",
  "concept_code",
  "concept_name",
  "source_vocabulary_id",
  "source_domain_id",
];

const DATES = {
  valid_start_date: NO_START,
  valid_end_date: NO_END,
  relationship_valid_start_date: NO_START,
  relationship_end_date: NO_END,
};
const FLAGS = ["standard_concept", "invalid_reason", "invalid_reason_cr"];

/** Most of OHDSI's files spell the reverse relationship's column the second way. */
const REVERSE = ["reverse_relationship_id", "reverese_relationship_id"];

const COLUMNS = [
  ...REQUIRED_COLUMNS,
  ...["source_concept_class_id", "target_concept_id", "relationship_id"],
  ...REVERSE,
  ...FLAGS,
  ...Object.keys(DATES),
];

/** Each check is a column, a condition that marks its cell as wrong, and what the cell should be. */
const CHECKS: [column: string, wrong: string, expected: string][] = [
  ...REQUIRED_COLUMNS.map((name): [string, string, string] => [name, `${name} IS NULL`, "a value"]),
  ...["source_concept_id", "target_concept_id"].map((name): [string, string, string] => [
    name,
    `NOT ${isBlank(name)} AND ${idOf(name)} IS NULL`,
    "a concept id, in plain digits and at most 2147483647",
  ]),
  ...FLAGS.map((name): [string, string, string] => [
    name,
    `NOT ${isBlank(name)} AND length(${name}) > 1`,
    "a single letter",
  ]),
  ...Object.entries(DATES).map(([name, blank]): [string, string, string] => [
    name,
    `${dateOf(name, blank)} IS NULL`,
    "a date like 2020-01-31",
  ]),
];

async function refuseBadCells(context: QueryContext, cells: string): Promise<void> {
  const cases = CHECKS.map(([column, wrong], nth) => `WHEN ${wrong} THEN {nth: ${nth}, value: ${column}}`);
  const [bad] = await context.db.all<{ file: string; line: number; nth: number; value: string | null }>(`
    SELECT file, line, unnest(bad) FROM (SELECT file, line, CASE ${cases.join(" ")} END AS bad FROM ${cells})
    WHERE bad IS NOT NULL ORDER BY file, line LIMIT 1`);
  if (!bad) return;
  const [column, , expected] = CHECKS[bad.nth] ?? [];
  throw vocabularyError(
    `The local vocabulary's ${bad.file}, line ${bad.line}, has ${bad.value === null ? "nothing" : `'${bad.value}'`} in ${column}.`,
    `It needs ${expected}.`,
  );
}

/**
 * A query for the file's cells, for `customRows`. `addToIds` raises the ids that the file defines.
 * Null if the file is a code map of another layout, which may share the folder.
 */
export async function readCustomMapping(
  context: QueryContext,
  file: LocalFile,
  addToIds: number,
): Promise<string | null> {
  const source = { name: file.name, patterns: [file.name], settings: {} };
  const header = await readHeader(context, source, [file], [...new Set([...COLUMNS, ...KNOWN_COLUMNS])]);
  const lacking = REQUIRED_COLUMNS.find((name) => !header.includes(name));
  if (lacking) {
    if ((layoutOf(header)?.name ?? CUSTOM_MAPPING) !== CUSTOM_MAPPING) return null;
    throw vocabularyError(
      `The local vocabulary's ${file.name} is not named after a vocabulary table, and has no column ${lacking}.`,
      `Give it the columns ${REQUIRED_COLUMNS.join(", ")}, or move it out of the folder.`,
    );
  }
  const present = COLUMNS.filter((name) => header.includes(name));
  const loaded = await loadCodeMap(context, { source, file }, present);
  const columns = COLUMNS.map(
    (name) => `${present.includes(name) ? identifier(name) : "NULL::VARCHAR"} AS ${name}`,
  );
  return `SELECT ${literal(file.name)} AS file, ${addToIds}::BIGINT AS added, _row, _line AS line, ${columns}
    FROM ${loaded.sql} JOIN (SELECT _row, _line FROM ${loaded.lines}) USING (_row)`;
}

/**
 * A query for the rows of all the `files`, with `file`, `_row`, `line`, the concept table's fields, and the link as `target`,
 * `relationship`, `reverse`, `link_start`, `link_end` and `link_invalid_reason`. It reads a scratch table, `cells`.
 */
export async function customRows(context: QueryContext, files: string[], cells: string): Promise<string> {
  await context.db.run(`CREATE TABLE ${cells} AS ${files.map((file) => `(${file})`).join(" UNION ALL ")}`);
  await refuseBadCells(context, cells);
  const flag = (name: string): string => `if(${isBlank(name)}, NULL, upper(${name}))`;
  const date = (name: keyof typeof DATES): string => dateOf(name, DATES[name]);
  const [id, target] = [idOf("source_concept_id"), idOf("target_concept_id")];
  return `
    SELECT file, _row, line, ${id}::BIGINT + added AS concept_id, concept_name,
      source_domain_id AS domain_id, source_vocabulary_id AS vocabulary_id,
      coalesce(source_concept_class_id, 'Undefined') AS concept_class_id, ${flag("standard_concept")} AS standard_concept,
      concept_code, ${date("valid_start_date")} AS valid_start_date, ${date("valid_end_date")} AS valid_end_date,
      ${flag("invalid_reason")} AS invalid_reason,
      nullif(${target}, 0)::BIGINT + if(${target} IN (SELECT ${id} FROM ${cells} WHERE file = cell.file), added, 0) AS target,
      coalesce(relationship_id, 'Maps to') AS relationship,
      coalesce(${REVERSE}, if(relationship = 'Maps to', 'Mapped from', NULL)) AS reverse,
      ${date("relationship_valid_start_date")} AS link_start, ${date("relationship_end_date")} AS link_end,
      ${flag("invalid_reason_cr")} AS link_invalid_reason
    FROM ${cells} AS cell`;
}
