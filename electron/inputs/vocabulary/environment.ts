// An environment's whole vocabulary: its Athena download, with its local concepts if it has any.
import type { Environment } from "../../../shared/model/project.ts";
import type { Cache } from "../../platform/cache.ts";
import { digestOf } from "../../platform/digest.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { vocabularyDigest, vocabularyFiles } from "./files.ts";
import { localDigest, localFiles } from "./local/files.ts";
import type { Vocabulary } from "./vocabulary.ts";

export type VocabularySettings = Pick<Environment, "vocabulary" | "localVocabulary">;

/** Null if the environment has no download. */
export async function openVocabularyOf(
  context: QueryContext,
  { vocabulary, localVocabulary }: VocabularySettings,
  indexes: Cache,
): Promise<Vocabulary | null> {
  if (!vocabulary) return null;
  // Commands that only need the digest start sooner without the readers.
  const { openVocabulary } = await import("./vocabulary.ts");
  const athena = await openVocabulary(context, vocabulary, indexes);
  if (!localVocabulary) return athena;
  const { withLocalConcepts } = await import("./local/overlay.ts");
  return withLocalConcepts(context, athena, localVocabulary, indexes);
}

/** The `digest` that the opened vocabulary has. Null if there is no download. */
export async function vocabularyDigestOf(
  { vocabulary, localVocabulary }: VocabularySettings,
  digests: FileDigests,
  signal?: AbortSignal,
): Promise<string | null> {
  const athena = vocabulary && (await vocabularyDigest(vocabulary, digests, signal));
  return athena && localVocabulary
    ? digestOf([athena, await localDigest(localVocabulary, digests, signal)])
    : athena;
}

export async function vocabularyFilesOf({
  vocabulary,
  localVocabulary,
}: VocabularySettings): Promise<string[]> {
  if (!vocabulary) return [];
  const local = localVocabulary ? await localFiles(localVocabulary) : [];
  return [...(await vocabularyFiles(vocabulary)), ...local.map(({ path }) => path)];
}

/** The download and the local folder, as far as the environment has them. */
export const vocabularyPlaces = ({ vocabulary, localVocabulary }: VocabularySettings): string[] =>
  [vocabulary, localVocabulary?.folder].flatMap((place) => place ?? []);
