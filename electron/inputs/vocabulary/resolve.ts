import { ProblemError } from "../../../shared/model/problem.ts";
import type { CodeMap } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { dotless, ICD_SYSTEM } from "./code-index.ts";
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
  /** The mapping reads value_concept_id, so each value target gives a row. */
  usesValue?: boolean;
  /** The mapping reads unit_concept_id, so a code map's unit target must exist. */
  usesUnit?: boolean;
};

const TARGET_COLUMNS =
  "valid_from, valid_to, concept_id, source_concept_id, domain, value_concept_ids, unit_concept_id, problem";
const UNMAPPED = `NULL::DATE AS valid_from, NULL::DATE AS valid_to, 0 AS concept_id, 0 AS source_concept_id,
  NULL::VARCHAR AS domain, NULL::INTEGER[] AS value_concept_ids, NULL::INTEGER AS unit_concept_id,
  NULL::VARCHAR AS problem`;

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

/** The code systems to search. A system that the vocabulary lacks is an error, unless the code map has all its codes. */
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

/**
 * Each pair's rows in the vocabulary, or one row of zeros. A code that is there as written always wins. Otherwise an
 * ICD code may differ in case or lack its dots, but a dot in another place makes another code: 40.19 is not 401.9.
 */
function vocabularyTargets(
  { vocabulary, vocabularies }: ResolveRequest,
  pairs: string,
  systems: string[],
): string {
  // One scan for each system: an equality is what lets DuckDB skip the row groups of the others.
  const hits = systems.map((system) => {
    const place = vocabularies.indexOf(system);
    const matches = ICD_SYSTEM.test(system)
      ? `key = ${dotless("code")} AND (code = icd_code OR upper(rtrim(code, '.')) IN (key, upper(icd_code)))`
      : "key = code";
    return `
      SELECT pair.system, code, ${TARGET_COLUMNS}, coalesce(icd_code, key) AS found, ${place} AS place
      FROM ${vocabulary?.codes} AS known JOIN ${pairs} AS pair ON ${matches}
      WHERE known.system = ${literal(system)} AND coalesce(pair.system = ${literal(system)}, ${place >= 0})`;
  });
  const misses = `SELECT system, code, ${UNMAPPED}, NULL::VARCHAR AS found, ${vocabularies.length} AS place FROM ${pairs}`;
  return `
    SELECT system, code, ${TARGET_COLUMNS} FROM (
      FROM (${[...hits, misses].join(" UNION ALL ")}) WINDOW pair AS (PARTITION BY system, code)
      QUALIFY found IS NULL OR found = code OR min(found) OVER pair = max(found) OVER pair)
    QUALIFY rank() OVER (PARTITION BY system, code ORDER BY found IS DISTINCT FROM code, place) = 1`;
}

/** Replaces the targets of the codes that the code map has. `concept` is the vocabulary's table, if there is one. */
function overlayMap(
  { codeMap, usesValue, usesUnit }: ResolveRequest,
  sql: { targets: string; pairs: string; map: string; concept: string | undefined },
): string {
  const used = [
    "[concept_id]",
    usesValue ? "value_concept_ids" : "[]",
    usesUnit ? "[unit_concept_id]" : "[]",
  ];
  const mapsTo = `'is mapped by ' || ${literal(codeMap?.file ?? "")} || ' to concept ' || id`;
  const checked = sql.concept
    ? `SELECT id, nullif(min(domain_id), '') AS domain,
         CASE WHEN count(concept_id) = 0 THEN ${mapsTo} || ', which the vocabulary lacks'
           WHEN bool_and(invalid_reason IS NOT NULL) THEN ${mapsTo} || ', which the vocabulary has retired' END AS problem
       FROM wanted LEFT JOIN (FROM ${sql.concept} SEMI JOIN wanted ON id = concept_id) ON id = concept_id GROUP BY id`
    : "SELECT id, NULL::VARCHAR AS domain, NULL::VARCHAR AS problem FROM wanted";
  // Where the map gives no source concept the vocabulary does, so the periods of the two are intersected.
  return `
    WITH target AS MATERIALIZED (${sql.targets}),
    mapped AS MATERIALIZED (
      SELECT *, list_concat(${used}) AS ids FROM ${sql.map} AS entry SEMI JOIN ${sql.pairs} USING (code)),
    wanted AS MATERIALIZED (SELECT DISTINCT id FROM (SELECT unnest(ids) AS id FROM mapped) WHERE id <> 0),
    checked AS MATERIALIZED (${checked}),
    own AS (SELECT DISTINCT system, code, valid_from, valid_to, source_concept_id FROM target)
    FROM target ANTI JOIN mapped USING (code)
    UNION ALL
    SELECT pair.system, pair.code, greatest(mapped.valid_from, own.valid_from), least(mapped.valid_to, own.valid_to),
      concept_id, coalesce(mapped.source_concept_id, own.source_concept_id), domain, value_concept_ids, unit_concept_id,
      (SELECT min(bad.problem) FROM (SELECT unnest(ids) AS id) JOIN checked AS bad USING (id))
    FROM ${sql.pairs} AS pair JOIN mapped USING (code) LEFT JOIN checked ON checked.id = concept_id
      LEFT JOIN own ON own.code = pair.code AND own.system IS NOT DISTINCT FROM pair.system
        AND mapped.source_concept_id IS NULL
        AND coalesce(own.valid_from <= mapped.valid_to AND mapped.valid_from <= own.valid_to, true)`;
}

/**
 * Gives each value a row. Only observations and measurements hold a value, so where a code has such a target, its other
 * targets are not repeated.
 */
const withEachValue = (targets: string): string => `
  SELECT *, unnest(coalesce(if(repeats, value_concept_ids, value_concept_ids[:1]), [NULL])) AS value_concept_id
  FROM (SELECT *, (domain IN ('Observation', 'Measurement')) IS TRUE AS holds_value,
      holds_value = bool_or(holds_value) OVER (PARTITION BY system, code, valid_from) AS repeats
    FROM (${targets}))`;

/**
 * Makes a scratch table, and returns its name. It has at least one row for each pair given: system, code, nth, concept_id, source_concept_id,
 * domain, value_concept_id, unit_concept_id, valid_from, valid_to and problem.
 *
 * The dates are null for a code with one meaning. Otherwise its periods cover all time without overlapping, and `nth`
 * counts from 1 in each. A source row that meets a row with a `problem` is a problem row.
 */
export async function resolveCodes(context: QueryContext, request: ResolveRequest): Promise<string> {
  const { db } = context;
  const map = request.codeMap
    ? (await readCodeMap(context, request.projectFolder, request.codeMap)).sql
    : null;
  const [pairs, table] = [db.scratchName("pairs"), db.scratchName("concepts")];
  await db.run(
    `CREATE TABLE ${pairs} AS SELECT system::VARCHAR AS system, code::VARCHAR AS code FROM (${request.codesSql})`,
  );
  try {
    let targets = vocabularyTargets(request, pairs, await systemsInUse(context, request, pairs, map));
    if (map)
      targets = overlayMap(request, {
        targets,
        pairs,
        map,
        concept: await request.vocabulary?.table("concept"),
      });
    targets = request.usesValue
      ? withEachValue(targets)
      : `SELECT *, value_concept_ids[1] AS value_concept_id FROM (${targets})`;
    await db.run(`
      CREATE TABLE ${table} AS
      SELECT system, code,
        (row_number() OVER (PARTITION BY system, code, valid_from ORDER BY concept_id, value_concept_id))::INTEGER AS nth,
        concept_id, source_concept_id, domain, value_concept_id, unit_concept_id, valid_from, valid_to, problem
      FROM (${targets})`);
    return table;
  } finally {
    await db.run(`DROP TABLE ${pairs}`);
  }
}
