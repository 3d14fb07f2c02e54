import type { Concept } from "../../../shared/model/cdm.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { ConceptPick } from "../../../shared/model/unmapped.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { listCodeMappings, saveCodeMapping } from "../../inputs/vocabulary/save-mapping.ts";
import { collecting } from "../../platform/problems.ts";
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

/** The concepts that were picked in the app and still stand in the project's code maps, newest first. */
export async function listPicks({ project, context }: Engine): Promise<ConceptPick[]> {
  const sites = selectionsOf(project).flatMap((selection) =>
    directivesOf(selection).map((directive) => ({ selection, directive })),
  );
  const picks: (ConceptPick & { pickedAt: number })[] = [];
  for (const [file, own] of Map.groupBy(sites, ({ directive }) => directive.codeMap?.file)) {
    if (file === undefined) continue;
    // The list of unmapped codes reports a code map that cannot be read.
    const rows = await collecting([], () => listCodeMappings(context, project.folder, file));
    const domains = domainsFor(project, own);
    picks.push(...(rows ?? []).map((row) => ({ ...row, file, domains })));
  }
  return picks.sort((a, b) => b.pickedAt - a.pickedAt);
}

/** Gives a picked code another concept or, given null, makes it unmapped again. */
export async function changePick(
  engine: Engine,
  { file, code, conceptId }: { file: string; code: string; conceptId: number | null },
): Promise<void> {
  if (!(await listPicks(engine)).some((pick) => pick.file === file && pick.code === code))
    throw pickRefusal(`'${code}' has since been changed in ${file}.`, "Edit it there.");
  const concept = conceptId === null ? null : await chosenConcept(engine, conceptId);
  await saveCodeMapping(engine.context, engine.project.folder, { file, code, concept });
}
