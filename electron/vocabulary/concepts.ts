import type { Concept } from "../../shared/model/cdm.ts";
import type { Database } from "../platform/database.ts";

/** The concepts that have these ids, in id order. Ids that the vocabulary lacks are left out. */
export async function findConcepts(db: Database, concept: string, ids: number[]): Promise<Concept[]> {
  const possible = ids.filter((id) => id === (id | 0));
  if (possible.length === 0) return [];
  const found = await db.all<Concept>(`
    SELECT concept_id AS id, concept_name AS name, domain_id AS domain, vocabulary_id AS vocabulary,
      concept_class_id AS "conceptClass", concept_code AS code,
      standard_concept IS NOT DISTINCT FROM 'S' AS standard, invalid_reason IS NULL AS valid
    FROM ${concept} WHERE concept_id IN (${possible})`);
  return found.filter((one, index) => one.id !== found[index - 1]?.id);
}
