import { join } from "node:path";
import FAMILIES from "../../../resources/quality/families.json" with { type: "json" };
import { remove } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { codesQuery } from "./code-index.ts";
import type { Download } from "./download.ts";
import { CPT4, vocabularyError } from "./files.ts";
import { indexPart, writePart } from "./parts.ts";
import { withTable } from "./read-table.ts";

export type IndexFacts = { version: string | null; systems: string[]; absent: string[] };

/** The concepts whose descendants the quality checks ask for. */
export const FAMILY_HEADS = FAMILIES.flatMap((family) => family.ids);

async function writeConcepts(context: QueryContext, download: Download, folder: string): Promise<void> {
  const write = (rows: string): Promise<number> =>
    writePart(context, folder, "concept", `FROM ${rows} ORDER BY ALL`, { groupRows: 16_384 });
  if (!download.has(CPT4)) return void (await withTable(context, download, { table: "concept" }, write));

  for (const table of ["concept", CPT4]) {
    await withTable(context, download, { table }, (rows) =>
      writePart(context, folder, `_${table}`, `FROM ${rows}`),
    );
  }
  const [named, cpt4] = [indexPart(folder, "_concept"), indexPart(folder, `_${CPT4}`)];
  // Merging CPT4 leaves its file behind, and the merged rows are the ones with names.
  await write(
    `(FROM ${named} UNION ALL FROM ${cpt4} AS cpt4 ANTI JOIN ${named} AS named USING (concept_id))`,
  );
  for (const table of ["concept", CPT4]) await remove(join(folder, `_${table}.parquet`));
}

export const descendantsQuery = (concept: string, ancestors: string): string => `
  WITH head AS (
    SELECT concept_id, true AS ingredient, standard_concept = 'S' AS own FROM ${concept}
    WHERE concept_class_id = 'Ingredient'
    UNION ALL SELECT unnest([${FAMILY_HEADS}]), false, false)
  SELECT ingredient, descendant_concept_id, ancestor_concept_id
  FROM ${ancestors} JOIN head ON concept_id = ancestor_concept_id
  UNION SELECT ingredient, concept_id, concept_id FROM head WHERE own
  ORDER BY ALL`;

/** Writes the parts that runs need: concept, codes and descendants. One query at a time, to bound memory. */
export async function buildIndex(
  context: QueryContext,
  download: Download,
  folder: string,
): Promise<IndexFacts> {
  const read = <T>(table: string, only: string[], work: (rows: string) => Promise<T>): Promise<T> =>
    withTable(context, download, { table, only }, work);

  const { version } = await read("vocabulary", ["vocabulary_id", "vocabulary_version"], (rows) =>
    context.db.one<{ version: string | null }>(
      `SELECT max(vocabulary_version) AS version FROM ${rows} WHERE vocabulary_id = 'None'`,
    ),
  );
  await writeConcepts(context, download, folder);
  const concept = indexPart(folder, "concept");
  const systems = await context.db.all<{ id: string }>(
    `SELECT DISTINCT vocabulary_id AS id FROM ${concept} WHERE id <> '' ORDER BY id`,
  );
  if (systems.length === 0) {
    throw vocabularyError("The vocabulary's CONCEPT.csv has no concepts.", "Download it again from Athena.");
  }
  await read(
    "concept_relationship",
    ["concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"],
    (rows) =>
      writePart(context, folder, "codes", codesQuery(concept, concept, rows), {
        groupRows: 65_536,
        unpacked: true,
      }),
  );
  await read("concept_ancestor", ["ancestor_concept_id", "descendant_concept_id"], (rows) =>
    writePart(context, folder, "descendants", descendantsQuery(concept, rows)),
  );
  return {
    version,
    systems: systems.map((system) => system.id),
    absent: ["concept_ancestor", "vocabulary"].filter((table) => !download.has(table)),
  };
}
