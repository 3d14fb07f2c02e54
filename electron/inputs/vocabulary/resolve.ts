import { ProblemError } from "../../../shared/model/problem.ts";
import type { CodeMap } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { codeKey } from "./build-index.ts";
import { readCodeMap } from "./code-map.ts";
import type { Vocabulary } from "./vocabulary.ts";

export type ResolveRequest = {
  /** SELECT DISTINCT system, code. A code is never null. */
  codesSql: string;
  vocabulary: Vocabulary | null;
  /** Where a row's system is null: the first of these that holds the code is used. */
  vocabularies: string[];
  codeMap?: CodeMap;
  projectFolder: string;
};

const TARGET_COLUMNS = "concept_id, source_concept_id, domain, value_concept_id, unit_concept_id";
const UNMAPPED = `0 AS concept_id, 0 AS source_concept_id, NULL::VARCHAR AS domain,
  NULL::INTEGER AS value_concept_id, NULL::INTEGER AS unit_concept_id`;

function unknownSystem(system: string, vocabulary: Vocabulary | null): ProblemError {
  return new ProblemError({
    code: "unknown_code_system",
    value: system,
    message: vocabulary
      ? `The vocabulary has no concepts of the code system '${system}'.${didYouMean(system, vocabulary.systems)}`
      : `Codes of '${system}' need a vocabulary, and this environment has none.`,
    remedy: vocabulary
      ? "Download a vocabulary that includes it from Athena, or correct its name in the mapping."
      : "Set `vocabulary` in warren.yaml to an Athena download.",
  });
}

/** The code systems to search. Only a code that the map settles may be of a system that the vocabulary lacks. */
async function systemsInUse(
  context: QueryContext,
  { vocabulary, vocabularies }: ResolveRequest,
  pairs: string,
  map: string | null,
): Promise<string[]> {
  if (!vocabulary && map) return [];
  const used = await context.db.all<{ system: string | null; open: boolean }>(`
    SELECT system, ${map ? `bool_or(code NOT IN (SELECT code FROM ${map}))` : "true"} AS open
    FROM ${pairs} GROUP BY system ORDER BY system LIMIT ${(vocabulary?.systems.length ?? 0) + 10_000}`);
  const systems = new Set<string>();
  for (const { system, open } of used) {
    for (const id of system === null ? vocabularies : [system]) {
      if (vocabulary?.systems.includes(id)) systems.add(id);
      else if (open) throw unknownSystem(id, vocabulary);
    }
  }
  return [...systems];
}

/** Each pair's rows in the vocabulary, or one row of zeros. */
function vocabularyTargets(
  { vocabulary, vocabularies }: ResolveRequest,
  pairs: string,
  systems: string[],
): string {
  // One scan for each system: an equality is what lets DuckDB skip the row groups of the others.
  const hits = systems.map((system) => {
    const place = vocabularies.indexOf(system);
    return `
      SELECT pair.system, code, ${TARGET_COLUMNS}, ${place} AS place
      FROM ${vocabulary?.codes} AS known JOIN ${pairs} AS pair USING (key)
      WHERE known.system = ${literal(system)} AND coalesce(pair.system = ${literal(system)}, ${place >= 0})`;
  });
  const misses = `SELECT system, code, ${UNMAPPED}, ${vocabularies.length} AS place FROM ${pairs}`;
  return `
    SELECT system, code, ${TARGET_COLUMNS} FROM (${[...hits, misses].join(" UNION ALL ")})
    QUALIFY rank() OVER (PARTITION BY system, code ORDER BY place) = 1`;
}

function overlayMap(targets: string, pairs: string, map: string, concept: string | undefined): string {
  const domains = concept
    ? `SELECT concept_id, nullif(min(domain_id), '') AS domain
       FROM ${concept} SEMI JOIN (FROM mapped WHERE concept_id <> 0) USING (concept_id) GROUP BY concept_id`
    : `SELECT ${UNMAPPED}`;
  return `
    WITH target AS MATERIALIZED (${targets}), mapped AS MATERIALIZED (FROM ${map} AS entry SEMI JOIN ${pairs} USING (code))
    FROM target ANTI JOIN mapped USING (code)
    UNION ALL
    SELECT system, code, concept_id, coalesce(mapped.source_concept_id, own.source_concept_id), domain,
      mapped.value_concept_id, mapped.unit_concept_id
    FROM (SELECT DISTINCT system, code, source_concept_id FROM target) AS own
      JOIN mapped USING (code) LEFT JOIN (${domains}) USING (concept_id)`;
}

/**
 * Makes a scratch table with at least one row for each pair given: system, code, nth, concept_id,
 * source_concept_id, domain, value_concept_id, unit_concept_id.
 */
export async function resolveCodes(
  context: QueryContext,
  request: ResolveRequest,
): Promise<{ table: string; fansOut: boolean }> {
  const { db } = context;
  const map = request.codeMap
    ? (await readCodeMap(context, request.projectFolder, request.codeMap)).sql
    : null;
  const [pairs, table] = [db.scratchName("pairs"), db.scratchName("concepts")];
  const given = await db.run(
    `CREATE TABLE ${pairs} AS SELECT system::VARCHAR AS system, code::VARCHAR AS code,
       ${codeKey("code::VARCHAR")} AS key FROM (${request.codesSql})`,
  );
  try {
    let targets = vocabularyTargets(request, pairs, await systemsInUse(context, request, pairs, map));
    if (map) targets = overlayMap(targets, pairs, map, await request.vocabulary?.table("concept"));
    const made = await db.run(`
      CREATE TABLE ${table} AS
      SELECT system, code, (row_number() OVER (PARTITION BY system, code ORDER BY concept_id))::INTEGER AS nth,
        ${TARGET_COLUMNS}
      FROM (${targets})`);
    return { table, fansOut: made > given };
  } finally {
    await db.run(`DROP TABLE ${pairs}`);
  }
}
