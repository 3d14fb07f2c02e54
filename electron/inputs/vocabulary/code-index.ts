import { periodsQuery } from "./periods.ts";

/** ICD and its national editions, whose codes are often written without the dot. */
export const ICD_SYSTEM = /^(ICD|CIM10|KCD)/;

/** SQL for an ICD code in upper case and without dots. */
export const dotless = (code: string): string => `upper(replace(${code}, '.', ''))`;

const IS_STANDARD = "(standard_concept IS NOT DISTINCT FROM 'S' AND invalid_reason IS NULL)";

/** Decides between concepts that share a code on the same day. */
const PRECEDENCE = `invalid_reason IS NOT NULL, standard_concept IS DISTINCT FROM 'S', ends DESC, starts DESC,
  meaning`;

/**
 * The index that codes are looked up in: a row for each code of `sources`, period and standard target among `concepts`.
 * `key` is the code, or its dotless form for ICD, where `icd_code` then holds the code as the vocabulary writes it.
 * The rows are in order of vocabulary, so that a lookup reads only its own.
 */
export function codesQuery(sources: string, concepts: string, relationships: string): string {
  const meaning = `{source: concept_id, own_domain: domain_id, is_standard: ${IS_STANDARD}}`;
  const reusedCodes = `SELECT *, ${meaning} AS meaning FROM coded SEMI JOIN reused USING (vocabulary_id, concept_code)`;
  const isIcd = `regexp_matches(vocabulary_id, '${ICD_SYSTEM.source}')`;
  return `
    WITH link AS MATERIALIZED (
      SELECT concept_id_1 AS source, concept_id_2 AS target, relationship_id AS kind, min(domain_id) AS domain
      FROM ${relationships}
        JOIN (SELECT concept_id, domain_id FROM ${concepts} WHERE ${IS_STANDARD}) ON concept_id = concept_id_2
      WHERE relationship_id IN ('Maps to', 'Maps to value', 'Maps to unit') AND invalid_reason IS NULL
      GROUP BY ALL),
    extra AS (
      SELECT source, list(target) FILTER (kind = 'Maps to value') AS value_concept_ids,
        min(target) FILTER (kind = 'Maps to unit') AS unit_concept_id
      FROM link WHERE kind <> 'Maps to' GROUP BY source),
    coded AS NOT MATERIALIZED (FROM ${sources} WHERE concept_code <> ''),
    reused AS MATERIALIZED (SELECT vocabulary_id, concept_code FROM coded GROUP BY ALL HAVING count(*) > 1),
    own AS (
      SELECT vocabulary_id, concept_code, unnest(${meaning}), NULL::DATE AS valid_from, NULL::DATE AS valid_to
      FROM coded ANTI JOIN reused USING (vocabulary_id, concept_code)
      UNION ALL
      SELECT vocabulary_id, concept_code, unnest(meanings[1]), valid_from, valid_to
      FROM (${periodsQuery(reusedCodes, "vocabulary_id, concept_code", PRECEDENCE)}))
    SELECT vocabulary_id AS system, if(${isIcd}, ${dotless("concept_code")}, concept_code) AS key,
      if(${isIcd}, concept_code, NULL) AS icd_code, valid_from, valid_to, own.source AS source_concept_id,
      coalesce(target, if(is_standard, own.source, 0)) AS concept_id,
      nullif(coalesce(domain, if(is_standard, own_domain, NULL)), '') AS domain,
      list_sort(value_concept_ids) AS value_concept_ids, unit_concept_id
    FROM own LEFT JOIN (FROM link WHERE kind = 'Maps to') USING (source) LEFT JOIN extra USING (source)
    ORDER BY system, domain, key`;
}
