import { join } from "node:path";
import type { Concept } from "../../../shared/model/cdm.ts";
import type { RetiredTarget } from "../../../shared/model/vocabulary-impact.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { readCodeMap } from "../../inputs/vocabulary/code-map.ts";
import { codeMapPath } from "../../inputs/vocabulary/code-map-file.ts";
import { replaceTargets } from "../../inputs/vocabulary/replace-targets.ts";
import { codeMapsOf } from "../../inputs/vocabulary/source-to-concept-map.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import type { Database } from "../../platform/database.ts";
import { isWithin, relativePath } from "../../platform/paths.ts";
import { literal } from "../../platform/sql.ts";

/** `row` is the row's number in the file at `path`. */
export type RetiredRow = Omit<RetiredTarget, "rows" | "replacements"> & {
  path: string;
  row: number;
  replacements: Concept[];
};

type Entry = Pick<RetiredRow, "file" | "path" | "row" | "code"> & { id: number };

/** The rows in use, of code maps and of the local vocabulary, whose target is no valid standard concept of `next`. */
async function doubtfulEntries(
  { context, project, environment }: Engine,
  next: Vocabulary,
): Promise<Entry[]> {
  const standard = `(SELECT concept_id FROM ${await next.table("concept")} WHERE standard_concept = 'S' AND invalid_reason IS NULL)`;
  const doubtful = (rows: string): Promise<Entry[]> =>
    context.db.all<Entry>(
      `FROM (${rows}) ANTI JOIN ${standard} ON concept_id = id WHERE id <> 0 ORDER BY ALL`,
    );
  const entries: Entry[] = [];
  for (const codeMap of codeMapsOf(project)) {
    const { file } = codeMap;
    const path = await codeMapPath(project.folder, file);
    const found = await doubtful(`
      SELECT _row AS row, code, target AS id FROM ${(await readCodeMap(context, project.folder, codeMap)).entries}`);
    entries.push(...found.map((entry) => ({ ...entry, file, path })));
  }
  if (next.localRows && environment.localVocabulary) {
    const found = await doubtful(`
      SELECT file, _row AS row, concept_code AS code, target AS id FROM ${next.localRows}
      WHERE relationship LIKE 'Maps to%' AND link_invalid_reason IS NULL`);
    for (const entry of found) {
      const path = join(environment.localVocabulary.folder, entry.file);
      const file = isWithin(path, project.folder) ? relativePath(project.folder, path) : path;
      entries.push({ ...entry, file, path });
    }
  }
  // A file that is read with two settings gives its rows twice.
  return [...new Map(entries.map((entry) => [`${entry.row} ${entry.file}`, entry])).values()];
}

/** By retired id, the valid standard concepts that it maps to or, failing those, that replace it. */
async function replacementsOf(
  { context }: Engine,
  next: Vocabulary,
  ids: number[],
): Promise<Map<number, Concept[]>> {
  const links = await context.db.all<{ id: number; other: number; maps: boolean }>(`
    SELECT DISTINCT concept_id_1 AS id, concept_id_2 AS other, relationship_id = 'Maps to' AS maps
    FROM ${await next.table("concept_relationship")}
    WHERE concept_id_1 IN (${ids}) AND relationship_id IN ('Maps to', 'Concept replaced by') AND invalid_reason IS NULL`);
  const usable = (await next.concepts(links.map(({ other }) => other))).filter(
    ({ standard, valid }) => standard && valid,
  );
  return new Map(
    [...Map.groupBy(links, ({ id }) => id)].map(([id, own]) => {
      const linked = (maps: boolean): Concept[] =>
        usable.filter((concept) => own.some((link) => link.maps === maps && link.other === concept.id));
      return [id, linked(true).length > 0 ? linked(true) : linked(false)];
    }),
  );
}

/** The targets that `next` lacks, has retired, or no longer has as standard. `engine` has the present vocabulary. */
export async function findRetiredRows(
  engine: Engine,
  present: Vocabulary,
  next: Vocabulary,
): Promise<RetiredRow[]> {
  const entries = await doubtfulEntries(engine, next);
  if (entries.length === 0) return [];
  const ids = [...new Set(entries.map(({ id }) => id))];
  const byId = async (vocabulary: Vocabulary): Promise<Map<number, Concept>> =>
    new Map((await vocabulary.concepts(ids)).map((concept) => [concept.id, concept]));
  const [before, after, replacements] = [
    await byId(present),
    await byId(next),
    await replacementsOf(engine, next, ids),
  ];
  return entries.flatMap(({ id, ...entry }): RetiredRow[] => {
    const [old, now] = [before.get(id), after.get(id)];
    // A target that was never standard was chosen as it is.
    if (now?.valid && !old?.standard) return [];
    const status = !now ? "missing" : now.valid ? "no longer standard" : "retired";
    return [
      {
        ...entry,
        target: { id, name: (now ?? old)?.name ?? null },
        status,
        replacements: replacements.get(id) ?? [],
      },
    ];
  });
}

/** The retired targets, with the source rows that now get each, most first. `concepts` is as in `ConceptRows`. */
export async function countRetired(
  db: Database,
  retired: RetiredRow[],
  concepts: string,
): Promise<RetiredTarget[]> {
  if (retired.length === 0) return [];
  const pairs = retired.map(({ code, target }) => `(${literal(code)}, ${target.id})`);
  const counted = await db.all<{ code: string; id: number; rows: number }>(`
    SELECT code, id, count(DISTINCT (_file, _row)) AS rows
    FROM ${concepts} AS found JOIN (SELECT DISTINCT * FROM (VALUES ${pairs}) AS pair(code, id)) USING (code)
    WHERE id IN (concept_id, value_concept_id, unit_concept_id) GROUP BY ALL`);
  const counts = new Map(counted.map(({ code, id, rows }) => [`${id} ${code}`, rows]));
  const targets = retired.map(({ file, code, target, status, replacements }): RetiredTarget => {
    const rows = counts.get(`${target.id} ${code}`) ?? 0;
    return {
      file,
      code,
      rows,
      target,
      status,
      replacements: replacements.map(({ id, name }) => ({ id, name })),
    };
  });
  // A code's rows for several periods may share a target.
  return [...new Map(targets.map((one) => [JSON.stringify(one), one])).values()].sort(
    (a, b) => b.rows - a.rows,
  );
}

/** Writes the replacements of the rows that have any, and returns the files that changed. */
export async function writeReplacements({ context }: Engine, rows: RetiredRow[]): Promise<string[]> {
  const byFile = Map.groupBy(
    rows.filter(({ replacements }) => replacements.length > 0),
    ({ file }) => file,
  );
  for (const [name, own] of byFile) {
    const targets = new Map(own.map(({ row, replacements }) => [row, replacements]));
    await replaceTargets(context, { name, path: own[0]?.path ?? "" }, targets);
  }
  return [...byFile.keys()];
}
