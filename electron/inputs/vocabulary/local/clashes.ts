import { plural } from "../../../../shared/format.ts";
import type { Database } from "../../../platform/database.ts";
import { vocabularyError } from "../files.ts";

/** OHDSI leaves these ids to sites. The last is the largest that a concept field holds. */
export const FIRST_LOCAL_ID = 2_000_000_000;
export const LAST_LOCAL_ID = 2_147_483_647;

export type Definition = { id: number; file: string; line: number | null; system: string; code: string };

export const DEFINITION =
  "{id: concept_id, file: file, line: line, system: vocabulary_id, code: concept_code}";

export const described = ({ file, line, system, code }: Definition): string =>
  `${system} '${code}' (${file}${line ? `, line ${line}` : ""})`;

function renumberAdvice({ file, line }: Definition, own: string): string {
  const setting = `local_vocabulary: { folder: …, add_to_ids: { ${file}: 1000000 } }`;
  return line ? `${own} To move all of a file's ids without editing it, write \`${setting}\`.` : own;
}

/**
 * Refuses local concepts that are outside the local range, or that share an id with another concept.
 * `defined` has a row for each place where a concept is defined; a concept with several links has several.
 */
export async function refuseClashes(db: Database, defined: string, athena: string): Promise<void> {
  const [outside] = await db.all<Definition>(`
    SELECT unnest(${DEFINITION}) FROM ${defined}
    WHERE concept_id NOT BETWEEN ${FIRST_LOCAL_ID} AND ${LAST_LOCAL_ID} ORDER BY file, line, concept_id LIMIT 1`);
  if (outside) {
    throw vocabularyError(
      `The local concept ${described(outside)} has the id ${outside.id}, which is outside the range for local concepts and could clash with one of Athena's.`,
      `Give it an id from ${FIRST_LOCAL_ID} to ${LAST_LOCAL_ID}.`,
    );
  }
  const [taken] = await db.all<Definition>(`
    SELECT unnest(${DEFINITION}) FROM ${defined}
    SEMI JOIN (FROM ${athena} WHERE concept_id >= ${FIRST_LOCAL_ID}) USING (concept_id) ORDER BY concept_id LIMIT 1`);
  if (taken) {
    throw vocabularyError(
      `The id ${taken.id} of the local concept ${described(taken)} clashes with a concept of the main vocabulary.`,
      renumberAdvice(taken, "Give the local concept another id."),
    );
  }

  // In Athena's layout a concept has one row, so two rows that differ at all are two concepts.
  const identity =
    "(vocabulary_id, concept_code, if(line IS NULL, (concept_name, domain_id, standard_concept), NULL))";
  const [shared] = await db.all<{ one: Definition; other: Definition; ids: number }>(`
    SELECT first(definition ORDER BY file, line) AS one, last(definition ORDER BY file, line) AS other,
      count(*) OVER () AS ids
    FROM (SELECT *, ${DEFINITION} AS definition FROM ${defined}
      QUALIFY row_number() OVER (PARTITION BY concept_id, ${identity} ORDER BY file, line) = 1)
    GROUP BY concept_id HAVING count(*) > 1 ORDER BY concept_id LIMIT 1`);
  if (!shared) return;
  const more = shared.ids > 1 ? ` In all, ${plural(shared.ids, "id")} clash.` : "";
  throw vocabularyError(
    `Two local concepts clash on the id ${shared.one.id}: ${described(shared.one)} and ${described(shared.other)}.${more}`,
    renumberAdvice(shared.other, "Give each concept an id of its own."),
  );
}

/**
 * The concept_id and `problem` of each local concept that shares its code and dates with one that maps elsewhere.
 * Published maps have a few, so only a row that meets one is refused.
 */
export const ambiguousCodes = (concept: string, links: string): string => `
  SELECT unnest(list(concept_id)) AS concept_id,
    'is the code of the local concepts ' || string_agg(concept_id, ' and ' ORDER BY concept_id)
      || ', which map to different concepts; give it one id' AS problem
  FROM ${concept} LEFT JOIN (
    SELECT concept_id_1 AS concept_id, list_sort(list(concept_id_2)) AS targets FROM ${links}
    WHERE relationship_id = 'Maps to' AND invalid_reason IS NULL GROUP BY ALL) USING (concept_id)
  WHERE invalid_reason IS NULL GROUP BY vocabulary_id, concept_code, valid_start_date, valid_end_date
  HAVING count(DISTINCT coalesce(targets, [concept_id])) > 1`;
