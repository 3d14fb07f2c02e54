import { join, posix } from "node:path";
import type { CodeMap, Project } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { readCodeMap } from "./code-map.ts";
import type { Vocabulary } from "./vocabulary.ts";

export const SOURCE_TO_CONCEPT_MAP = "source_to_concept_map";

/** The code maps that the project's steps and views name. A file read with two settings is here twice. */
export function codeMapsOf({ steps, views }: Project): CodeMap[] {
  const joins = [...steps.flatMap(({ maps }) => maps), ...views.flatMap(({ parts }) => parts)].flatMap(
    (selection) => selection.joins,
  );
  const maps = joins.flatMap((one) => (one.kind === "concept" && one.codeMap) || []);
  return [...new Map(maps.map((map) => [JSON.stringify(map), map])).values()];
}

/** Null if the project has no code maps. */
export async function codeMapsDigest(project: Project, digests: FileDigests): Promise<string | null> {
  const contents = codeMapsOf(project).map(async (map) => [
    map,
    await digests.of(join(project.folder, map.file)),
  ]);
  return contents.length === 0 ? null : digestOf(await Promise.all(contents));
}

/**
 * Turns rows of code, source_concept_id, system, description, target and validity into source_to_concept_map's.
 * A row whose target is not among `concepts` is left out: the table may only point at concepts that exist.
 */
export const sourceToConceptRows = (entries: string, concepts: string | undefined): string => `
  SELECT code AS source_code, coalesce(source_concept_id, 0)::INTEGER AS source_concept_id, system AS source_vocabulary_id,
    left(description, 255) AS source_code_description, target::INTEGER AS target_concept_id,
    ${concepts ? "coalesce(known.vocabulary_id, 'None')" : "'None'"} AS target_vocabulary_id,
    entry.valid_start_date, entry.valid_end_date, upper(left(entry.invalid_reason, 1)) AS invalid_reason
  FROM (${entries}) AS entry
  ${concepts ? `LEFT JOIN ${concepts} AS known ON known.concept_id = target WHERE target = 0 OR known.concept_id IS NOT NULL` : ""}`;

/**
 * The table as it is published: the vocabulary's own rows, and the rows of the project's code maps that count.
 * The table has no place for value and unit targets. A map that names no source vocabulary is named after its file.
 */
export async function sourceToConceptMap(
  context: QueryContext,
  project: Project,
  vocabulary: Vocabulary | null,
): Promise<string | null> {
  const selects = vocabulary ? [`FROM ${await vocabulary.table(SOURCE_TO_CONCEPT_MAP)}`] : [];
  for (const codeMap of codeMapsOf(project)) {
    const { entries } = await readCodeMap(context, project.folder, codeMap);
    const system = `coalesce(system, ${literal(posix.parse(codeMap.file).name.slice(0, 20))})`;
    const events = `SELECT * REPLACE (${system} AS system) FROM ${entries} WHERE type = 'EVENT'`;
    selects.push(sourceToConceptRows(events, await vocabulary?.table("concept")));
  }
  return selects.length === 0
    ? null
    : `(SELECT DISTINCT * FROM (${selects.join(" UNION ALL ")}) ORDER BY ALL)`;
}
