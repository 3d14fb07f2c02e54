import { join } from "node:path";
import type { LocalVocabulary } from "../../../../shared/model/project.ts";
import { digestOf } from "../../../platform/digest.ts";
import type { FileDigests } from "../../../platform/file-digests.ts";
import { listFolder } from "../../../platform/files.ts";

export type LocalFile = { name: string; path: string };

/** The folder's CSV files, in name order, without the hidden and lock files that editors leave. */
export async function localFiles({ folder }: LocalVocabulary): Promise<LocalFile[]> {
  const names = (await listFolder(folder)).filter((name) => /^[^.~].*\.csv$/i.test(name));
  return names.sort().map((name) => ({ name, path: join(folder, name) }));
}

/** Changes with the files' names and contents and with `add_to_ids`, but not with the folder's place. */
export async function localDigest(
  local: LocalVocabulary,
  digests: FileDigests,
  signal?: AbortSignal,
): Promise<string> {
  const files = await localFiles(local);
  const contents = await Promise.all(
    files.map(async ({ name, path }) => [name, await digests.of(path, signal)]),
  );
  return digestOf([contents, local.addToIds]);
}
