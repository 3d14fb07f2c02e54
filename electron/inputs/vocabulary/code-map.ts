import type { CodeMap } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { type CodeMapFile, codeMapError, loadCodeMap, openCodeMap } from "./code-map-file.ts";
import { columnsOf, type Layout } from "./code-map-layouts.ts";
import { indexPart, writePart } from "./parts.ts";
import { isBlank } from "./read-table.ts";

/** Raise this whenever the meaning of a code map's rows changes. */
const CODE_MAP_FORMAT = 1;

export type ReadCodeMap = {
  /** A relation of code, concept_id, source_concept_id, value_concept_id, unit_concept_id: a row for each target. */
  sql: string;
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

const idOf = (text: string): string => `try_cast(regexp_extract(${text}, '^(\\d+)(\\.0+)?$', 1) AS INTEGER)`;

function entriesOf(rows: string, layout: Layout, { statuses, sourceVocabulary }: CodeMap): string {
  const counts = ["code IS NOT NULL", isBlank(cellOf(layout.invalidReason))];
  if (layout.status)
    counts.push(`list_contains([${statuses.map(literal)}], upper(${cellOf(layout.status)}))`);
  if (sourceVocabulary) counts.push(`system = ${literal(sourceVocabulary)}`);
  return `(
    SELECT *, ${idOf("target_text")} AS target, nullif(${idOf("source_text")}, 0) AS source_concept_id,
      known IS TRUE AS counts
    FROM (SELECT _row, ${codeOf(layout)} AS code, ${typeOf(layout)} AS type, ${cellOf(layout.target)} AS target_text,
        ${cellOf(layout.sourceConcept)} AS source_text, ${cellOf(layout.sourceVocabulary)} AS system,
        ${counts.join(" AND ")} AS known
      FROM ${rows}))`;
}

async function refuseBadRows(
  context: QueryContext,
  file: CodeMapFile,
  entries: string,
  lines: string,
): Promise<void> {
  const [bad] = await context.db.all<{
    row: number;
    fact: "type" | "target" | "sourceConcept";
    value: string;
  }>(`
    SELECT _row AS row,
      CASE WHEN type NOT IN (${TYPES.map(literal)}) THEN 'type'
        WHEN target IS NULL AND type IN ('EVENT', 'VALUE', 'UNIT') THEN 'target'
        WHEN ${idOf("source_text")} IS NULL AND NOT ${isBlank("source_text")} THEN 'sourceConcept' END AS fact,
      coalesce(CASE fact WHEN 'type' THEN type WHEN 'target' THEN target_text ELSE source_text END, '') AS value
    FROM ${entries} WHERE counts AND fact IS NOT NULL ORDER BY row LIMIT 1`);
  if (!bad) return;
  const { line } = await context.db.one<{ line: number }>(
    `SELECT _line AS line FROM ${lines} WHERE _row = ${bad.row}`,
  );
  const { value } = bad;
  const column = file.layout[bad.fact];
  const [expected, remedy] =
    bad.fact === "type"
      ? ["a mapping type", "Use MAPS_TO, MAPS_TO_VALUE or MAPS_TO_UNIT."]
      : ["a concept id", "Write the id in plain digits, or 0 where there is no concept."];
  throw codeMapError(file.source.name, `has '${value}' in ${column}, which is not ${expected}.`, remedy, {
    line,
    column,
    value,
  });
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
    SELECT code, min(system) AS one, max(system) AS other FROM ${entries} WHERE counts
    GROUP BY code HAVING one <> other ORDER BY code LIMIT 1`);
  if (!shared) return;
  throw codeMapError(
    file,
    `has the code '${shared.code}' in both ${shared.one} and ${shared.other}.`,
    "Say which is meant with `source_vocabulary`.",
  );
}

const targetsOf = (entries: string): string => `
  SELECT code, unnest(coalesce(list(DISTINCT target) FILTER (type = 'EVENT' AND target <> 0), [0])) AS concept_id,
    min(source_concept_id) AS source_concept_id,
    coalesce(min(nullif(target, 0)) FILTER (type = 'VALUE'), min(target) FILTER (type = 'VALUE')) AS value_concept_id,
    coalesce(min(nullif(target, 0)) FILTER (type = 'UNIT'), min(target) FILTER (type = 'UNIT')) AS unit_concept_id
  FROM ${entries} WHERE counts AND type IN ('EVENT', 'VALUE', 'UNIT') GROUP BY code ORDER BY code, concept_id`;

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
    const entries = entriesOf(loaded.sql, layout, codeMap);
    await refuseBadRows(context, file, entries, loaded.lines);
    await refuseMixedSystems(context, codeMap, entries);
    await writePart(context, draft, "targets", targetsOf(entries));
    return context.db.one<{ codes: number; counted: number }>(
      `SELECT count(DISTINCT code) AS codes, count(*) FILTER (counts) AS counted FROM ${entries}`,
    );
  });
  return { sql: indexPart(folder, "targets"), layout: layout.name, rows: loaded.rows, ...facts };
}
