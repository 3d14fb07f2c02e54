import type { vocabularyImpactContract } from "../../../shared/contract/vocabulary-impact.ts";
import * as useCases from "../use-cases.ts";
import type { Handlers } from "../window/context.ts";

const CODES_OF_EACH_KIND = 1000;

export const vocabularyImpactHandlers: Handlers<typeof vocabularyImpactContract> = {
  async getVocabularyImpact(input, { session: { project } }) {
    const path = useCases.typedPath(input.path, project.folder);
    return useCases.readVocabularyImpact(await project.stoppableSnapshot(), path, CODES_OF_EACH_KIND);
  },

  async acceptReplacements(input, { session: { project }, emit }) {
    const path = useCases.typedPath(input.path, project.folder);
    const edited = await useCases.acceptReplacements(await project.stoppableSnapshot(), path, input.only);
    emit({ type: "files" });
    return edited;
  },
};
