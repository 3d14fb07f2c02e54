import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Draft } from "../../../shared/model/design.ts";
import { digestOf } from "../../platform/digest.ts";
import { ifExists, listFolder, makePrivateFolder, remove, writeWhole } from "../../platform/files.ts";

const draftsIn = (dataFolder: string): string => join(dataFolder, "drafts");

/** Each draft has a file to itself, so that two windows keep each other's. */
export async function keepDraft(dataFolder: string, file: string, draft: Draft | null): Promise<void> {
  const path = join(await makePrivateFolder(draftsIn(dataFolder)), `${digestOf(file)}.json`);
  await (draft ? writeWhole(path, JSON.stringify([file, draft]), 0o600) : remove(path));
}

export async function listKeptDrafts(dataFolder: string): Promise<Record<string, Draft>> {
  const folder = draftsIn(dataFolder);
  const drafts: [string, Draft][] = [];
  for (const name of await listFolder(folder)) {
    const text = /^\w+\.json$/.test(name) && (await ifExists(readFile(join(folder, name), "utf8")));
    if (text) drafts.push(JSON.parse(text));
  }
  return Object.fromEntries(drafts);
}
