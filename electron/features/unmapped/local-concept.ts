import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import type { NewConcept } from "../../../shared/model/unmapped.ts";
import { editYaml } from "../../../shared/yaml/edit.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { addLocalConcept, nextLocalId } from "../../inputs/vocabulary/local/add-concept.ts";
import { listFolder } from "../../platform/files.ts";
import { pickRefusal, saveDrafts } from "./picks.ts";

const DEFAULT_FOLDER = "local-concepts";

/** Gives a new local concept its id. Nothing is written until `save`, which also sets `local_vocabulary` if need be. */
export async function draftLocalConcept(
  engine: Engine,
  given: NewConcept,
): Promise<{ concept: NewConcept & { id: number }; save(): Promise<void> }> {
  const { project, environment, context } = engine;
  const vocabulary = await engine.vocabulary();
  if (!vocabulary) {
    throw pickRefusal(
      "local concepts add to a vocabulary, and this environment has none.",
      "Set 'vocabulary' in warren.yaml to an Athena download.",
    );
  }
  const concept = { ...given, id: await nextLocalId(context, vocabulary) };
  if (environment.localVocabulary) {
    const local = environment.localVocabulary;
    return { concept, save: () => addLocalConcept(context, local.folder, concept) };
  }
  const settings = await readFile(join(project.folder, PROJECT_FILE), "utf8");
  const drafts = { [PROJECT_FILE]: editYaml(settings, ["local_vocabulary"], DEFAULT_FOLDER) };
  const folder = join(project.folder, DEFAULT_FOLDER);
  // Concepts that are there already are not in the vocabulary yet, so the new id could be one of theirs.
  if ((await listFolder(folder)).length > 0) {
    throw pickRefusal(
      `the project has a ${DEFAULT_FOLDER} folder that this environment does not use.`,
      "Name it, or another folder, as 'local_vocabulary' in warren.yaml.",
    );
  }
  return {
    concept,
    async save() {
      await addLocalConcept(context, folder, concept);
      await saveDrafts(project, drafts);
    },
  };
}
