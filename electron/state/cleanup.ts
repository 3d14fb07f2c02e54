import { stat } from "node:fs/promises";
import { join } from "node:path";
import { Cache } from "../platform/cache.ts";
import { ifExists, listFolder, remove } from "../platform/files.ts";
import type { Workspace } from "./workspace.ts";

const GIB = 2 ** 30;
const DAY_MS = 24 * 3600_000;

/** The names in a folder that belong to runs up to this one. A later run may already be writing to its own. */
async function endedRunsIn(folder: string, runId: number): Promise<string[]> {
  return (await listFolder(folder)).filter((name) => Number.parseInt(name, 10) <= runId);
}

/** Removes the files of ended runs that no manifest needs. */
export async function removeUnusedRunFiles({ paths, history }: Workspace, runId: number): Promise<void> {
  const publications = history.publications();
  const outputs = publications.flatMap(({ manifest, previous }) => [
    ...manifest.outputs,
    ...(previous?.outputs ?? []),
  ]);
  const needed = new Set(outputs.map(({ folder }) => folder));
  const unneeded: string[] = [];
  for (const run of await endedRunsIn(paths.store, runId)) {
    const folders = (await listFolder(join(paths.store, run))).map((step) => `${run}/${step}`);
    const spare = folders.filter((folder) => !needed.has(folder));
    unneeded.push(
      ...(spare.length === folders.length ? [run] : spare).map((folder) => join(paths.store, folder)),
    );
  }
  for (const run of await endedRunsIn(paths.replaced, runId)) {
    if (!publications.some((publication) => String(publication.runId) === run))
      unneeded.push(join(paths.replaced, run));
  }
  for (const run of await endedRunsIn(paths.staging, runId)) unneeded.push(join(paths.staging, run));
  for (const lock of await endedRunsIn(paths.locks, runId - 1)) unneeded.push(join(paths.locks, lock));
  await Promise.allSettled(unneeded.map(remove));
}

/** Deletes the parsed sources, views and vocabulary indexes, and forgets every file's digest. */
export async function forgetCaches({ paths, digests }: Workspace): Promise<void> {
  digests.forgetAll();
  await Promise.all([remove(paths.rowCache), remove(paths.vocabularyCache)]);
}

/** Keeps the caches in proportion to the sources, sparing whatever was used since `keepSince`. */
export async function pruneCaches(
  { paths }: Workspace,
  sourceBytes: number,
  keepSince: number,
): Promise<void> {
  const abandonedScratch = async (name: string): Promise<void> => {
    const path = join(paths.scratch, name);
    if (Date.now() - ((await ifExists(stat(path)))?.mtimeMs ?? 0) > DAY_MS) await remove(path);
  };
  await Promise.allSettled([
    new Cache(paths.rowCache).prune(Math.max(GIB, sourceBytes), keepSince),
    new Cache(paths.vocabularyCache).prune(4 * GIB, keepSince),
    ...(await listFolder(paths.scratch)).map(abandonedScratch),
  ]);
}
