import { plural } from "../../../shared/format.ts";
import type { CodeMap } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { type CodeMapFile, codeMapError, loadCodeMap, openCodeMap } from "./code-map-file.ts";
import { columnsOf, type Layout } from "./code-map-layouts.ts";
import { indexPart, writePart } from "./parts.ts";
import { NO_END, NO_START, periodsQuery } from "./periods.ts";
import { isBlank } from "./read-table.ts";

/** Raise this whenever the meaning of a code map's rows changes. */
const CODE_MAP_FORMAT = 3;

export type ReadCodeMap = {
  /**
   * A row for each code, period and target: code, valid_from, valid_to, concept_id, source_concept_id,
   * value_concept_ids and unit_concept_id.
   */
  sql: string;
  /**
   * The file's rows that are used: _row, code, description, system, type, target, source_concept_id,
   * valid_start_date, valid_end_date and invalid_reason.
   */
  entries: string;
  layout: string;
  /** The file's rows and distinct codes, and how many of its rows count. */
  rows: number;
  codes: number;
  counted: number;
};

const TYPES = ["EVENT", "VALUE", "UNIT", "OPERATOR", "TYPE", "NUMBER"];

/** Usagi doubles a backslash and writes a newline as \n. Text that it cannot have written stays as it is. */
const unescaped = (text: string): string => String.raw`
  CASE WHEN contains(${text}, '\') AND regexp_full_match(${text}, '(?s)([^\\]|\\[\\n])*')
    THEN array_to_string([replace(part, '\n', chr(10)) FOR part IN string_split(${text}, '\\')], '\')
    ELSE ${text} END`;

const cellOf = (column: string | undefined): string => (column ? identifier(column) : "NULL::VARCHAR");

/** SQL for a row's code, as a mapping gives it. */
export const codeOf = (layout: Layout): string =>
  `(${unescaped(cellOf(layout.code))} || coalesce('|' || ${unescaped(cellOf(layout.valueCode))}, ''))`;

/** SQL for a row's type, by its old name: EVENT, VALUE, UNIT and so on. */
export const typeOf = (layout: Layout): string =>
  `coalesce(nullif(regexp_replace(upper(${cellOf(layout.type)}), '^MAPS[_ ]TO[_ ]?', ''), ''), 'EVENT')`;

/** SQL for a concept id, which a spreadsheet may have given a `.0`. Null if the text is no id. */
export const idOf = (text: string): string =>
  `try_cast(regexp_extract(${text}, '^(\\d+)(\\.0+)?$', 1) AS INTEGER)`;

/** SQL for a validity date, with or without a time. Null if the text is no date. */
export const dateOf = (text: string, whenBlank: string): string => `
  if(${isBlank(text)}, ${whenBlank},
    try_strptime(regexp_extract(${text}, '^(\\d{8}|\\d{4}-\\d\\d-\\d\\d)($|[ T])', 1), ['%Y%m%d', '%Y-%m-%d'])::DATE)`;

/**
 * Every row of the file, typed. A row `counts` if it is valid and has a listed status. An invalid row is still `used`
 * for the period that it gives, if a row that counts has taken its place. So is one whose dates cannot be read, so that it
 * is refused rather than dropped. Dates matter only where a code's rows differ in them, and the code is then `dated`.
 */
function entriesOf(rows: string, layout: Layout, { statuses, sourceVocabulary }: CodeMap): string {
  const chosen = ["code IS NOT NULL"];
  const [status, listed] = [cellOf(layout.status), `[${statuses.map(literal)}]::VARCHAR[]`];
  if (layout.status) chosen.push(`list_contains(${listed}, upper(${status}))`);
  if (sourceVocabulary) chosen.push(`system = ${literal(sourceVocabulary)}`);
  const reason = cellOf(layout.invalidReason);
  return `(
    WITH cells AS (
      SELECT _row, ${codeOf(layout)} AS code, ${typeOf(layout)} AS type, ${cellOf(layout.target)} AS target_text,
        ${cellOf(layout.sourceConcept)} AS source_text, ${cellOf(layout.sourceVocabulary)} AS system,
        ${cellOf(layout.validStart)} AS start_text, ${cellOf(layout.validEnd)} AS end_text,
        ${cellOf(layout.description)} AS description, if(${isBlank(reason)} OR lower(${reason}) IN ('null', 'none', 'nan'), NULL, ${reason}) AS reason,
        (${chosen.join(" AND ")}) IS TRUE AS chosen, ${status} AS status,
        list_min([damerau_levenshtein(one, upper(${status})) FOR one IN ${listed}]) = 1 AS misspelled
      FROM ${rows}),
    typed AS (
      SELECT *, ${idOf("target_text")} AS target, nullif(${idOf("source_text")}, 0) AS source_concept_id,
        ${dateOf("start_text", NO_START)} AS start_date, ${dateOf("end_text", NO_END)} AS end_date,
        chosen AND reason IS NULL AS counts
      FROM cells),
    judged AS (
      SELECT *, counts OR (chosen AND target IS NOT NULL AND bool_or(counts) OVER code
        AND (end_date <> ${NO_END} AND start_date < min(start_date) FILTER (counts) OVER code) IS NOT FALSE) AS used
      FROM typed WINDOW code AS (PARTITION BY code))
    SELECT *, count(DISTINCT (start_text, end_text)) FILTER (used) OVER (PARTITION BY code) > 1 AS dated FROM judged)`;
}

const AN_ID = ["a concept id", "Write the id in plain digits, or 0 where there is no concept."];
const A_DATE = ["a date", "Write it as 2020-01-31: the dates choose among this code's rows."];
const EXPECTED = {
  status: ["a status that counts, but is one letter from it", "Correct it."],
  type: ["a mapping type", "Use MAPS_TO, MAPS_TO_VALUE or MAPS_TO_UNIT."],
  target: AN_ID,
  sourceConcept: AN_ID,
  validStart: A_DATE,
  validEnd: A_DATE,
};

async function refuseBadRows(
  context: QueryContext,
  file: CodeMapFile,
  entries: string,
  lines: string,
): Promise<void> {
  const [bad] = await context.db.all<{ line: number; fact: keyof typeof EXPECTED; value: string | null }>(`
    SELECT _line AS line, unnest(bad) FROM (
      SELECT _row, CASE WHEN misspelled THEN {fact: 'status', value: status}
        WHEN type NOT IN (${TYPES.map(literal)}) THEN {fact: 'type', value: type}
        WHEN target IS NULL AND type IN ('EVENT', 'VALUE', 'UNIT') THEN {fact: 'target', value: target_text}
        WHEN ${idOf("source_text")} IS NULL AND NOT ${isBlank("source_text")} THEN {fact: 'sourceConcept', value: source_text}
        WHEN dated AND start_date IS NULL THEN {fact: 'validStart', value: start_text}
        WHEN dated AND end_date IS NULL THEN {fact: 'validEnd', value: end_text} END AS bad
      FROM ${entries} WHERE used OR misspelled) JOIN ${lines} USING (_row)
    WHERE bad IS NOT NULL ORDER BY line LIMIT 1`);
  if (!bad) return;
  const place = { line: bad.line, column: file.layout[bad.fact], value: bad.value ?? "" };
  const [expected, remedy = ""] = EXPECTED[bad.fact];
  const what = `has '${place.value}' in ${place.column}, which is not ${expected}.`;
  throw codeMapError(file.source.name, what, remedy, place);
}

function noUsableRow({ file, statuses }: CodeMap, layout: Layout, rows: number): Error {
  if (rows === 0)
    return codeMapError(file, "has no rows, so it maps nothing.", "Add rows to it, or remove `code_map`.");
  return codeMapError(
    file,
    `has no usable row among its ${plural(rows, "row")}, so it maps nothing.`,
    layout.status
      ? `Only ${statuses.join(" and ")} rows count. Approve them in Usagi, or set \`statuses\`.`
      : "A row counts when it has a code and a target, and no invalid reason.",
  );
}

async function refuseMixedSystems(context: QueryContext, codeMap: CodeMap, entries: string): Promise<void> {
  const { file, sourceVocabulary } = codeMap;
  if (sourceVocabulary) {
    const rows = await context.db.all<{ system: string }>(
      `SELECT DISTINCT system FROM ${entries} WHERE system IS NOT NULL ORDER BY system LIMIT 10000`,
    );
    const systems = rows.map((row) => row.system);
    if (systems.includes(sourceVocabulary)) return;
    throw codeMapError(
      file,
      `has no rows whose source_vocabulary_id is '${sourceVocabulary}'.${didYouMean(sourceVocabulary, systems)}`,
      "Correct `source_vocabulary`, or leave it out.",
    );
  }
  const [shared] = await context.db.all<{ code: string; one: string; other: string }>(`
    SELECT code, min(system) AS one, max(system) AS other FROM ${entries} WHERE used
    GROUP BY code HAVING one <> other ORDER BY code LIMIT 1`);
  if (!shared) return;
  throw codeMapError(
    file,
    `has the code '${shared.code}' in both ${shared.one} and ${shared.other}.`,
    "Say which is meant with `source_vocabulary`.",
  );
}

const usedRows = (entries: string): string => `
  SELECT _row, code, description, system, type, target, source_concept_id,
    coalesce(start_date, ${NO_START}) AS valid_start_date, coalesce(end_date, ${NO_END}) AS valid_end_date,
    reason AS invalid_reason
  FROM ${entries} WHERE used AND type IN ('EVENT', 'VALUE', 'UNIT') ORDER BY _row`;

function targetsOf(used: string): string {
  const candidates = `SELECT *, {type: type, target: target, source: source_concept_id} AS meaning FROM ${used}`;
  return `
    SELECT code, valid_from, valid_to,
      unnest(coalesce(list(DISTINCT target) FILTER (type = 'EVENT' AND target <> 0), [0])) AS concept_id,
      min(source) AS source_concept_id,
      list_sort(coalesce(list(DISTINCT target) FILTER (type = 'VALUE' AND target <> 0),
        list(DISTINCT target) FILTER (type = 'VALUE'))) AS value_concept_ids,
      coalesce(min(nullif(target, 0)) FILTER (type = 'UNIT'), min(target) FILTER (type = 'UNIT')) AS unit_concept_id
    FROM (SELECT code, valid_from, valid_to, unnest(meanings, recursive := true)
      FROM (${periodsQuery(candidates, "code", "invalid_reason IS NOT NULL")}))
    GROUP BY code, valid_from, valid_to ORDER BY code, valid_from, concept_id`;
}

/** Reads and checks a code map, once for each content. */
export async function readCodeMap(
  context: QueryContext,
  projectFolder: string,
  codeMap: CodeMap,
): Promise<ReadCodeMap> {
  const file = await openCodeMap(context, projectFolder, codeMap);
  const { layout } = file;
  const loaded = await loadCodeMap(context, file, columnsOf(layout));
  const key = ["code map", CODE_MAP_FORMAT, loaded.key, codeMap.statuses, codeMap.sourceVocabulary];
  const { folder, facts } = await context.cache.entry(key, async (draft) => {
    await writePart(context, draft, "rows", `FROM ${entriesOf(loaded.sql, layout, codeMap)}`);
    const entries = indexPart(draft, "rows");
    await refuseBadRows(context, file, entries, loaded.lines);
    await refuseMixedSystems(context, codeMap, entries);
    if ((await writePart(context, draft, "used", usedRows(entries))) === 0)
      throw noUsableRow(codeMap, layout, loaded.rows);
    await writePart(context, draft, "targets", targetsOf(indexPart(draft, "used")));
    return context.db.one<{ codes: number; counted: number }>(
      `SELECT count(DISTINCT code) AS codes, count(*) FILTER (counts) AS counted FROM ${entries}`,
    );
  });
  const [sql, entries] = [indexPart(folder, "targets"), indexPart(folder, "used")];
  return { sql, entries, layout: layout.name, rows: loaded.rows, ...facts };
}
