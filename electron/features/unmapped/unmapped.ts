import { join } from "node:path";
import { tablesOf } from "../../../shared/model/by-domain.ts";
import type { Selection } from "../../../shared/model/project.ts";
import type { Unmapped, UnmappedCode } from "../../../shared/model/unmapped.ts";
import { withoutDates } from "../../engine/executor/privacy/field-values.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { copyAsCsv } from "../../platform/csv.ts";
import { literal, parquet } from "../../platform/sql.ts";
import { partsOf } from "../../state/store/output.ts";
import { copyAsParquet } from "../../state/store/store.ts";
import {
  allOf,
  excludedRows,
  type ManifestReader,
  mappedParts,
  originsOf,
} from "../lineage/manifest-reader.ts";
import type { SourceReads } from "../lineage/source-reads.ts";
import {
  type CodeOccurrences,
  type Directive,
  directivesOf,
  findOccurrences,
  requireReadable,
} from "./code-occurrences.ts";
import { domainsFor } from "./domains.ts";
import { filledRows } from "./filled-rows.ts";

/** A `concept` directive in one selection; a YAML anchor can put it in several. `filled` is as `filledRows` gives it. */
export type Site = {
  selection: Selection;
  directive: Directive;
  nth: number;
  occurrences: CodeOccurrences;
  filled: string | null;
};

/** `sql` is a relation of the codes, in `rank` order, whose `sites` are places in `sites`. */
export type UnmappedList = { sql: string; sites: Site[] };

export type CodeQuery = { search?: string; smallestCell?: number; offset?: number; limit: number };

/** The stored files that hold a selection's written rows, or null if its rows cannot be traced to any. */
function writtenFilesOf(
  { outputs }: ManifestReader,
  { selections }: SourceReads,
  selection: Selection,
): string[] | null {
  const direct = (selections.get(selection) ?? []).filter(({ way }) => way === "direct");
  const writers = direct.map(({ stepId }) => outputs.filter(({ shape }) => shape.id === stepId));
  if (direct.length === 0 || writers.some((found) => found.length === 0)) return null;
  return direct.flatMap(({ map }, position) =>
    tablesOf(map).flatMap((table) => partsOf(writers[position] ?? [], table).map(({ file }) => file)),
  );
}

function rankingSql(reader: ManifestReader, readings: SourceReads, sites: Site[]): string {
  const changed = readings.sources.flatMap(({ files, current }) => (current ? [] : files));
  const traceable = `NOT list_contains([${changed.map(literal)}]::VARCHAR[], _file)`;
  const writtenFiles = sites.map(({ selection }) => writtenFilesOf(reader, readings, selection));
  const misses = sites.map(
    ({ selection, nth, occurrences, filled }, site) => `
      SELECT * EXCLUDE (nth), ${site} AS site, ${Boolean(selection.unpivot)} AS is_cell,
        ${writtenFiles[site] ? traceable : "false"} AS traced FROM ${occurrences.misses} AS miss
      ${filled ? `ANTI JOIN ${filled} AS filled USING (_file, _row)` : ""} WHERE nth = ${nth}`,
  );
  const none = `'' AS _file, 0::BIGINT AS _row, '' AS system, '' AS code, '' AS description, false AS settled,
    false AS kept, 0 AS site, false AS is_cell, false AS traced`;
  const pairs = writtenFiles.map(
    (files, site) => `SELECT ${site} AS site, unnest([${(files ?? []).map(literal)}]::VARCHAR[]) AS part`,
  );
  // A source row counts once for each code, however many steps read it. A row that one directive's map
  // filtered out and another map wrote does not count as left out.
  return `
    WITH miss AS MATERIALIZED (
      FROM ${allOf(misses, none)} ANTI JOIN (FROM ${excludedRows(reader)} WHERE ${traceable}) USING (_file, _row)),
    origin AS MATERIALIZED (
      FROM ${originsOf(reader, mappedParts(reader.outputs))} SEMI JOIN miss USING (_file, _row) WHERE ${traceable}),
    outcome AS (
      SELECT _file, _row, system, code, description, site, settled, person_id,
        kept AND (own.part IS NOT NULL OR NOT traced) AS written,
        CASE WHEN kept AND own.part IS NOT NULL AND person_id IS NOT NULL THEN target END AS target,
        origin.part IS NULL OR is_cell AS lost
      FROM miss LEFT JOIN origin USING (_file, _row)
        LEFT JOIN (SELECT DISTINCT * FROM ${allOf(pairs, "0 AS site, '' AS part")}) AS own USING (site, part)),
    affected AS MATERIALIZED (FROM outcome WHERE written OR lost),
    source_row AS MATERIALIZED (
      SELECT system, code, bool_or(written) AS written, min(description) AS description, min(person_id) AS person_id
      FROM affected GROUP BY system, code, _file, _row),
    wording AS (
      SELECT system, code, description, count(DISTINCT person_id) FILTER (written) AS "describedPeople"
      FROM source_row GROUP BY system, code, description
      QUALIFY row_number() OVER (PARTITION BY system, code ORDER BY description IS NULL, count(*) DESC, description) = 1)
    SELECT *, row_number() OVER (ORDER BY rows + "leftOut" DESC, system, code) AS rank
    FROM (SELECT system, code, count(*) FILTER (written) AS rows, count(*) FILTER (NOT written) AS "leftOut",
        count(DISTINCT person_id) FILTER (written) AS people FROM source_row GROUP BY system, code)
      JOIN wording USING (system, code)
      JOIN (SELECT system, code, bool_and(settled) AS settled, list_sort(list(DISTINCT site)) AS sites,
        list_sort(list_distinct(list(DISTINCT target))) AS tables FROM affected GROUP BY system, code) USING (system, code)
    ORDER BY rank`;
}

/** The codes for which today's mappings, code maps and vocabulary find no concept. */
export async function listUnmapped(reader: ManifestReader, readings: SourceReads): Promise<UnmappedList> {
  const { project, context } = reader.engine;
  requireReadable(project);
  const coded = [...readings.selections.keys()].filter((selection) => directivesOf(selection).length > 0);
  const found = coded.map(async (selection) => {
    const occurrences = await findOccurrences(reader, selection);
    const own = directivesOf(selection).map(async (directive, nth) => {
      return {
        selection,
        directive,
        nth,
        occurrences,
        filled: await filledRows(reader, { selection, directive }),
      };
    });
    return allEnded(own);
  });
  const sites = (await allEnded(found)).flat();
  const sql = rankingSql(reader, readings, sites);
  const { folder } = await context.cache.entry([reader.key, sql], (draft) =>
    context.db.run(copyAsParquet(sql, join(draft, "codes.parquet"))),
  );
  return { sql: parquet(join(folder, "codes.parquet")), sites };
}

export async function pageUnmapped(
  { db, engine }: ManifestReader,
  { sql, sites }: UnmappedList,
  { search = "", smallestCell = 0, offset = 0, limit }: CodeQuery,
): Promise<Pick<Unmapped, "totals" | "matching" | "codes">> {
  const matches = `people >= ${smallestCell}
    AND contains(lower(concat_ws(' ', system, code, description)), lower(${literal(search.trim())}))`;
  const { matching, ...totals } = await db.one<Unmapped["totals"] & { matching: number }>(`
    SELECT count(*) AS codes, coalesce(sum(rows), 0)::BIGINT AS rows, coalesce(sum("leftOut"), 0)::BIGINT AS "leftOut",
      count(*) FILTER (${matches}) AS matching FROM ${sql}`);
  const found = await db.all<Omit<UnmappedCode, "places" | "domains"> & { sites: number[] }>(
    `SELECT * EXCLUDE (rank) FROM ${sql} WHERE ${matches} ORDER BY rank LIMIT ${limit} OFFSET ${offset}`,
  );
  const codes = found.map(({ sites: own, ...code }) => ({
    ...code,
    places: own.flatMap((site) => sites[site]?.directive.at ?? []),
    domains: domainsFor(
      engine.project,
      own.flatMap((site) => sites[site] ?? []),
    ),
  }));
  return { totals, matching, codes };
}

/** A spreadsheet would run a cell that starts like a formula. A plain number is none, and stays a usable code. */
const escapeFormula = (text: string): string =>
  `CASE WHEN regexp_matches(${text}, '^(\\s*[=+\\-@]|[\\t\\r])') AND NOT regexp_full_match(${text}, '[+-]\\d+(\\.\\d+)?')
    THEN '''' || ${text} ELSE ${text} END`;

/** Writes the codes still to be mapped as a CSV for Usagi's "Import codes", and returns how many there are. */
export function exportUnmapped(
  { db, engine }: ManifestReader,
  { sql }: UnmappedList,
  path: string,
): Promise<number> {
  const cell = (text: string): string =>
    escapeFormula(engine.environment.privacy?.shiftDates ? withoutDates(text) : text);
  const query = `
    SELECT ${cell("code")} AS "sourceCode", ${cell("coalesce(description, code)")} AS "sourceName",
      (rows + "leftOut")::VARCHAR AS "sourceFrequency", ${escapeFormula("system")} AS "sourceSystem"
    FROM ${sql} WHERE NOT settled ORDER BY rank`;
  const columns = ["sourceCode", "sourceName", "sourceFrequency", "sourceSystem"].map((name) => ({
    name,
    type: "text" as const,
  }));
  return db.run(copyAsCsv(query, columns, path));
}
