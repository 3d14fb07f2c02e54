import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Concept } from "../../../shared/model/cdm.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Project } from "../../../shared/model/project.ts";
import type { ConceptPick } from "../../../shared/model/unmapped.ts";
import { lostComments } from "../../../shared/yaml/comments.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { type Drafts, loadProject } from "../../inputs/project/load.ts";
import { readCodeMap } from "../../inputs/vocabulary/code-map.ts";
import { listCodeMappings, saveCodeMapping } from "../../inputs/vocabulary/save-mapping.ts";
import { remove, writeWhole } from "../../platform/files.ts";
import { collecting } from "../../platform/problems.ts";
import { removeCodeMap } from "./add-code-map.ts";
import { directivesOf } from "./code-occurrences.ts";
import { domainsFor, selectionsOf } from "./domains.ts";

export function pickRefusal(why: string, remedy: string): ProblemError {
  return new ProblemError({ code: "concept_not_saved", message: `Nothing was saved: ${why}`, remedy });
}

export async function chosenConcept(engine: Engine, id: number): Promise<Pick<Concept, "id">> {
  const vocabulary = id === 0 ? null : await engine.vocabulary();
  if (!vocabulary) return { id };
  const [concept] = await vocabulary.concepts([id]);
  if (concept?.standard) return concept;
  throw pickRefusal(`${id} is not a standard concept of the vocabulary.`, "Pick a standard concept.");
}

export async function saveDrafts({ folder }: Project, drafts: Drafts): Promise<void> {
  for (const [file, text] of Object.entries(drafts)) {
    const path = await realpath(join(folder, file));
    await writeWhole(path, text, (await stat(path)).mode);
  }
}

/** Every `concept` directive, by the code map that it names. */
function sitesByCodeMap(project: Project) {
  const sites = selectionsOf(project).flatMap((selection) =>
    directivesOf(selection).map((directive) => ({ selection, directive })),
  );
  return Map.groupBy(sites, ({ directive }) => directive.codeMap?.file);
}

/** The concepts that were picked in the app and still stand in the project's code maps, newest first. */
export async function listPicks({ project, context }: Engine): Promise<ConceptPick[]> {
  const picks: (ConceptPick & { pickedAt: number })[] = [];
  for (const [file, sites] of sitesByCodeMap(project)) {
    if (file === undefined) continue;
    // The list of unmapped codes reports a code map that cannot be read.
    const rows = (await collecting([], () => listCodeMappings(context, project.folder, file))) ?? [];
    const domains = domainsFor(project, sites);
    picks.push(...rows.filter(({ approved }) => approved).map((row) => ({ ...row, file, domains })));
  }
  return picks.sort((a, b) => b.pickedAt - a.pickedAt);
}

/** The step and view files without a code map. It is refused unless they then load as well as they did. */
async function draftsWithout(project: Project, codeMap: string, files: string[]): Promise<Drafts> {
  const drafts: Drafts = {};
  let losesComment = false;
  for (const file of new Set(files)) {
    const text = await readFile(join(project.folder, file), "utf8");
    drafts[file] = removeCodeMap(text, codeMap);
    losesComment ||= lostComments(text, drafts[file]).length > 0;
  }
  const after = await loadProject(project.folder, drafts);
  if (
    !losesComment &&
    after.problems.length <= project.problems.length &&
    !sitesByCodeMap(after).has(codeMap)
  )
    return drafts;
  throw pickRefusal(
    `this is the last row that counts in ${codeMap}, and ${Object.keys(drafts).join(", ")} cannot simply do without it.`,
    "Change the pick instead, or remove the 'code_map' in Design.",
  );
}

/** A code map in which no row counts is refused, so undoing its last pick also undoes its `code_map` keys. */
async function undoPick({ project, context }: Engine, file: string, code: string): Promise<void> {
  const directives = (sitesByCodeMap(project).get(file) ?? []).map(({ directive }) => directive);
  const read = await readCodeMap(context, project.folder, { file, statuses: ["APPROVED"] });
  const othersCount =
    read.counted > 1 || directives.every(({ codeMap }) => codeMap?.statuses.includes("UNCHECKED"));
  if (!othersCount) {
    await saveDrafts(
      project,
      await draftsWithout(
        project,
        file,
        directives.map(({ at }) => at.file),
      ),
    );
    const own = (await listCodeMappings(context, project.folder, file)).filter(({ comment }) => !comment);
    if (own.length === read.rows) return remove(join(project.folder, file));
  }
  await saveCodeMapping(context, project.folder, { file, code, concept: null });
}

/** Gives a picked code another concept or, given null, makes it unmapped again. */
export async function changePick(
  engine: Engine,
  { file, code, conceptId }: { file: string; code: string; conceptId: number | null },
): Promise<void> {
  if (!(await listPicks(engine)).some((pick) => pick.file === file && pick.code === code))
    throw pickRefusal(`'${code}' has since been changed in ${file}.`, "Edit it there.");
  if (conceptId === null) return undoPick(engine, file, code);
  const concept = await chosenConcept(engine, conceptId);
  await saveCodeMapping(engine.context, engine.project.folder, { file, code, concept });
}
