// The one place that tells files, folders and links apart in a folder's listing.
import type { Dirent } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ifExists } from "./files.ts";

export type FolderEntry = {
  name: string;
  path: string;
  /** For a link, the kind of its target. A broken link is "other". */
  kind: "file" | "folder" | "other";
  isLink: boolean;
};

async function describe(folder: string, entry: Dirent): Promise<FolderEntry> {
  const path = join(folder, entry.name);
  // On Windows a listing calls OneDrive's files and folders links. Only lstat tells them from real ones.
  const own = entry.isSymbolicLink() ? await ifExists(lstat(path)) : entry;
  const isLink = own?.isSymbolicLink() ?? false;
  const target = isLink ? await stat(path).catch(() => null) : own;
  const kind = target?.isFile() ? "file" : target?.isDirectory() ? "folder" : "other";
  return { name: entry.name, path, kind, isLink };
}

/** What a folder holds, sorted by name. Nothing if there is no such folder. */
export async function listEntries(folder: string): Promise<FolderEntry[]> {
  const entries = (await ifExists(readdir(folder, { withFileTypes: true }))) ?? [];
  const described = await Promise.all(entries.map((entry) => describe(folder, entry)));
  return described.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The paths of all files in a folder and below it. Links to folders are not followed. */
export async function listFilesBelow(folder: string): Promise<string[]> {
  const found = (await listEntries(folder)).map(async ({ path, kind, isLink }) => {
    if (kind === "folder") return isLink ? [] : listFilesBelow(path);
    return kind === "file" ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}
