import { z } from "zod";
import type { VocabularyImpact } from "../model/vocabulary-impact.ts";
import { method } from "./method.ts";
import { FilePath } from "./session.ts";

/** `path` is the new Athena download. A relative path is taken from the project. */
export const vocabularyImpactContract = {
  getVocabularyImpact: method(z.object({ path: FilePath })).returns<VocabularyImpact>(),
  /** Accepts one replacement, or all of them. Returns the files that were edited. */
  acceptReplacements: method(
    z.object({
      path: FilePath,
      only: z.object({ file: z.string(), code: z.string(), targetId: z.int32() }).optional(),
    }),
  ).returns<string[]>(),
};
