import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Draft, KeptDraft } from "../../../shared/model/design.ts";
import { ifExists, listFolder, makePrivateFolder, remove, writeWhole } from "../../platform/files.ts";

const draftsIn = (dataFolder: string): string => join(dataFolder, "drafts");

/** The new draft is written before the old ones are removed, so a crash in between loses nothing. */
export async function keepDraft(
  dataFolder: string,
  kept: KeptDraft | null,
  replaces: string[],
): Promise<void> {
  const folder = await makePrivateFolder(draftsIn(dataFolder));
  if (kept) {
    const { id, file, ...draft } = kept;
    await writeWhole(join(folder, `${id}.json`), JSON.stringify([file, draft]), 0o600);
  }
  for (const id of replaces) await remove(join(folder, `${id}.json`));
}

export async function listKeptDrafts(dataFolder: string): Promise<KeptDraft[]> {
  const folder = draftsIn(dataFolder);
  const found: { kept: KeptDraft; writtenAt: number }[] = [];
  for (const name of await listFolder(folder)) {
    const [, id] = /^([\w-]+)\.json$/.exec(name) ?? [];
    if (!id) continue;
    // Another window may replace its draft at any moment.
    const path = join(folder, name);
    const read = await ifExists(Promise.all([readFile(path, "utf8"), stat(path)]));
    if (!read) continue;
    const [file, draft]: [string, Draft] = JSON.parse(read[0]);
    found.push({ kept: { ...draft, id, file }, writtenAt: read[1].mtimeMs });
  }
  return found.sort((a, b) => a.writtenAt - b.writtenAt).map(({ kept }) => kept);
}
