import { stat } from "node:fs/promises";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";
import type { LocalVocabulary } from "../../../../shared/model/project.ts";
import { allEnded, limit } from "../../../platform/concurrency.ts";
import { ifExists } from "../../../platform/files.ts";
import { didYouMean } from "../../../platform/near-match.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { descendantsQuery } from "../build-index.ts";
import { codesQuery } from "../code-index.ts";
import type { Download } from "../download.ts";
import { tableOf, vocabularyError } from "../files.ts";
import { indexPart, writePart } from "../parts.ts";
import { NO_END, NO_START } from "../periods.ts";
import { withTable } from "../read-table.ts";
import { sourceToConceptRows } from "../source-to-concept-map.ts";
import type { Vocabulary } from "../vocabulary.ts";
import { ambiguousCodes, refuseClashes } from "./clashes.ts";
import { customRows, readCustomMapping } from "./custom-mapping.ts";
import { inKnownCase, knownDomains, refuseUnknownDomains } from "./domains.ts";
import { localFiles } from "./files.ts";

const TABLES = cdmDefinition("5.4").vocabularyTables;
const CONCEPT_FIELDS = TABLES.find(({ name }) => name === "concept")?.fields.map(({ name }) => name);

const NO_CUSTOM_ROWS = `SELECT 0 AS _row, NULL::BIGINT AS target, '' AS relationship, '' AS reverse, ${NO_START} AS link_start,
  ${NO_END} AS link_end, '' AS link_invalid_reason WHERE false`;

/** Sorts the folder's files into tables in Athena's layout, and queries for the custom mappings. */
async function readFolder(
  context: QueryContext,
  local: LocalVocabulary,
): Promise<{ download: Download; custom: string[] }> {
  if (!(await ifExists(stat(local.folder)))?.isDirectory()) {
    throw vocabularyError(
      `The local vocabulary ${local.folder} is not a folder.`,
      "Point `local_vocabulary` in warren.yaml at the folder that holds the local concepts.",
    );
  }
  const files = await localFiles(local);
  const tables = new Map(files.map(({ name, path }) => [tableOf(name), path]));
  const reading = limit(4);
  const read = files
    .filter(({ name }) => !tableOf(name))
    .map(async (file) => {
      const cells = await reading(() => readCustomMapping(context, file, local.addToIds[file.name] ?? 0));
      return cells ? [[file.name, cells] as const] : [];
    });
  const custom = new Map((await allEnded(read)).flat());
  const unknown = Object.keys(local.addToIds).find((name) => !custom.has(name));
  if (unknown) {
    throw vocabularyError(
      `\`add_to_ids\` names ${unknown}, but ${local.folder} has no such custom mapping file.${didYouMean(unknown, [...custom.keys()])}`,
      "Correct the name in warren.yaml, or leave it out.",
    );
  }
  const download: Download = {
    label: "local vocabulary",
    has: (table) => tables.has(table),
    withFile: (table, work) => work(tables.get(table) as string),
  };
  return { download, custom: [...custom.values()] };
}

/** The links that a custom mapping's rows give, in both directions, and each standard concept's link to itself. */
const customLinks = (defined: string): string => `
  SELECT concept_id, target, relationship, link_start, link_end, link_invalid_reason FROM ${defined} WHERE target IS NOT NULL
  UNION SELECT target, concept_id, reverse, link_start, link_end, link_invalid_reason FROM ${defined}
    WHERE target IS NOT NULL AND reverse IS NOT NULL
  UNION SELECT concept_id, concept_id, unnest(['Maps to', 'Mapped from']), ${NO_START}, ${NO_END}, NULL FROM ${defined}
    WHERE line IS NOT NULL AND standard_concept = 'S' AND invalid_reason IS NULL
      AND concept_id NOT IN (SELECT concept_id FROM ${defined} WHERE target IS NOT NULL AND relationship = 'Maps to')`;

/**
 * The index of every code that the local files touch: those of local concepts, and those of Athena's concepts that a
 * local link starts from. Athena's own links for them are read back from its index.
 */
function touchedCodes(athena: { concept: string; codes: string }, concept: string, links: string): string {
  const concepts = `(FROM ${athena.concept} UNION ALL FROM ${concept})`;
  const touched = `(
    SELECT vocabulary_id, concept_code FROM ${concepts} WHERE concept_id IN (
      SELECT concept_id FROM ${concept} UNION SELECT concept_id_1 FROM ${links} WHERE relationship_id LIKE 'Maps to%'))`;
  const allLinks = `(
    SELECT concept_id_1, concept_id_2, relationship_id, invalid_reason FROM ${links}
    UNION ALL SELECT source_concept_id, concept_id, 'Maps to', NULL FROM known
    UNION ALL SELECT source_concept_id, unnest(value_concept_ids), 'Maps to value', NULL FROM known
    UNION ALL SELECT source_concept_id, unit_concept_id, 'Maps to unit', NULL FROM known)`;
  return `
    WITH sources AS MATERIALIZED (FROM ${concepts} SEMI JOIN ${touched} USING (vocabulary_id, concept_code)),
    known AS MATERIALIZED (FROM ${athena.codes} WHERE source_concept_id IN (SELECT concept_id FROM sources))
    SELECT code.*, problem FROM (${codesQuery("sources", concepts, allLinks)}) AS code
      LEFT JOIN (${ambiguousCodes(concept, links)}) AS ambiguous ON ambiguous.concept_id = source_concept_id`;
}

/**
 * Writes a part for each vocabulary table with the local rows alone, and the parts `links`, `codes` and `descendants`.
 * `links` also keeps the links to concepts that do not exist, which concept_relationship may not hold.
 */
export async function buildLocalIndex(
  context: QueryContext,
  local: LocalVocabulary,
  athena: Vocabulary,
  folder: string,
): Promise<{ systems: string[] }> {
  const { download, custom } = await readFolder(context, local);
  const part = (name: string): string => indexPart(folder, name);
  const write = (name: string, query: string): Promise<number> => writePart(context, folder, name, query);
  const extend = (name: string, table: string, query: (given: string) => string): Promise<number> =>
    withTable(context, download, { table }, (given) => write(name, query(given)));
  const athenaConcept = await athena.table("concept");

  await extend("domain", "domain", (given) => `FROM ${given} ORDER BY ALL`);
  const domains = await knownDomains(context.db, await athena.table("domain"), part("domain"));

  const cells = context.db.scratchName("cells");
  try {
    const ofMappings = custom.length > 0 ? await customRows(context, custom, cells) : NO_CUSTOM_ROWS;
    await extend(
      "defined",
      "concept",
      (given) => `SELECT * REPLACE (${inKnownCase("domain_id", domains)} AS domain_id) FROM (
        (SELECT 'CONCEPT.csv' AS file, NULL::BIGINT AS line, * FROM ${given}) UNION ALL BY NAME (${ofMappings}))`,
    );
  } finally {
    await context.db.run(`DROP TABLE IF EXISTS ${cells}`);
  }
  await refuseUnknownDomains(context.db, part("defined"), domains);
  await refuseClashes(context.db, part("defined"), athenaConcept);
  await write(
    "concept",
    `SELECT * REPLACE (concept_id::INTEGER AS concept_id) FROM (
       SELECT DISTINCT ON (concept_id) ${CONCEPT_FIELDS} FROM ${part("defined")} ORDER BY concept_id, file, line)`,
  );
  const concept = part("concept");
  const concepts = `(FROM ${athenaConcept} UNION ALL FROM ${concept})`;
  const ids = `(SELECT concept_id FROM ${concepts})`;

  await extend(
    "links",
    "concept_relationship",
    (given) => `
      SELECT * REPLACE (concept_id_1::INTEGER AS concept_id_1, concept_id_2::INTEGER AS concept_id_2)
      FROM (FROM ${given} UNION (${customLinks(part("defined"))})) ORDER BY ALL`,
  );
  await write(
    "concept_relationship",
    `FROM ${part("links")} WHERE concept_id_1 IN ${ids} AND concept_id_2 IN ${ids} ORDER BY ALL`,
  );

  // OHDSI's tools expect these rows, and a custom mapping has no place for them.
  const implied: Record<string, (given: string) => string> = {
    vocabulary: (given) => `SELECT vocabulary_id, vocabulary_id, 'Local', NULL, 0 FROM ${concept}
      ANTI JOIN ${given} AS given USING (vocabulary_id)`,
    concept_class: (given) => `SELECT concept_class_id, concept_class_id, 0 FROM ${concept}
      ANTI JOIN ${given} AS given USING (concept_class_id)`,
    concept_ancestor: () =>
      `SELECT concept_id, concept_id, 0, 0 FROM ${concept} WHERE standard_concept = 'S'`,
    source_to_concept_map: () =>
      sourceToConceptRows(
        `SELECT concept_code AS code, concept_id AS source_concept_id, vocabulary_id AS system, concept_name AS description,
           target, link_start AS valid_start_date, link_end AS valid_end_date, link_invalid_reason AS invalid_reason
         FROM ${part("defined")} WHERE relationship = 'Maps to' AND target IS NOT NULL`,
        concepts,
      ),
  };
  for (const { name } of TABLES.filter(
    (table) => !["concept", "concept_relationship", "domain"].includes(table.name),
  )) {
    await extend(
      name,
      name,
      (given) => `FROM ${given} ${implied[name] ? `UNION ${implied[name](given)}` : ""} ORDER BY ALL`,
    );
  }

  await write("codes", touchedCodes({ concept: athenaConcept, codes: athena.codes }, concept, part("links")));
  await write(
    "descendants",
    `(${descendantsQuery(concepts, part("concept_ancestor"))}) EXCEPT FROM ${athena.descendants}`,
  );
  const systems = await context.db.all<{ id: string }>(
    `SELECT DISTINCT vocabulary_id AS id FROM ${concept} WHERE id <> ''`,
  );
  return { systems: systems.map(({ id }) => id) };
}
