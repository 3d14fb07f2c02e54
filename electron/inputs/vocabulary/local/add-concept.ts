import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { QueryContext } from "../../../platform/query-context.ts";
import { editCsv, inertText } from "../csv-editor.ts";
import type { Vocabulary } from "../vocabulary.ts";
import { FIRST_LOCAL_ID, LAST_LOCAL_ID } from "./clashes.ts";

const FILE = "local-concepts.csv";
const HEADER =
  "source_concept_id,concept_name,source_domain_id,source_vocabulary_id,source_concept_class_id,standard_concept,concept_code";

/** The vocabulary id of the concepts that the app makes. */
const SYSTEM = "Local";

/** The highest free id that follows a local one. A site may have used the very last. */
export async function nextLocalId({ db }: QueryContext, vocabulary: Vocabulary): Promise<number> {
  const { highest } = await db.one<{ highest: number | null }>(
    `WITH used AS (SELECT concept_id AS id FROM ${await vocabulary.table("concept")} WHERE concept_id >= ${FIRST_LOCAL_ID})
      SELECT max(id) AS highest FROM used WHERE id < ${LAST_LOCAL_ID} AND id::BIGINT + 1 NOT IN (FROM used)`,
  );
  return (highest ?? FIRST_LOCAL_ID) + 1;
}

/**
 * Adds a standard concept to the local vocabulary. Its code is its id, since two source
 * systems may use one code for different things.
 */
export async function addLocalConcept(
  context: QueryContext,
  folder: string,
  { id, name, domain }: { id: number; name: string; domain: string },
): Promise<void> {
  const file = { name: FILE, path: join(folder, FILE) };
  const row = {
    source_concept_id: id,
    concept_name: inertText(name),
    source_domain_id: inertText(domain),
    source_vocabulary_id: SYSTEM,
    source_concept_class_id: "Undefined",
    standard_concept: "S",
    concept_code: id,
  };
  await mkdir(folder, { recursive: true });
  await editCsv(context, file, { newHeader: HEADER, where: () => "false", replace: () => [[row]] });
}
