import type { Concept } from "../../../shared/model/cdm.ts";
import type { Database } from "../../platform/database.ts";

/** SQL for a row of the concept table as a Concept. */
export const CONCEPT_RECORD = `{id: concept_id, name: concept_name, domain: domain_id, vocabulary: vocabulary_id,
  conceptClass: concept_class_id, code: concept_code,
  standard: standard_concept IS NOT DISTINCT FROM 'S', valid: invalid_reason IS NULL}`;

/** The concepts that have these ids, in id order. Ids that the vocabulary lacks are left out. */
export async function findConcepts(db: Database, concept: string, ids: number[]): Promise<Concept[]> {
  const possible = ids.filter((id) => id === (id | 0));
  if (possible.length === 0) return [];
  const found = await db.all<Concept>(
    `SELECT unnest(${CONCEPT_RECORD}) FROM ${concept} WHERE concept_id IN (${possible})`,
  );
  return found.filter((one, index) => one.id !== found[index - 1]?.id);
}
