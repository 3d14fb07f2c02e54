// A patient who is taken out of the sources must be gone from data/ two publishes later. The store does so by keeping
// only two CDMs. This file purges the history and the caches.
import { readFile, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Cache } from "../platform/cache.ts";
import { digestOf } from "../platform/digest.ts";
import { fileSignature } from "../platform/file-digests.ts";
import { ifExists, listFolder, remove, writeWhole } from "../platform/files.ts";
import { redactRunsBefore } from "./history/redact.ts";
import type { Workspace } from "./workspace.ts";

export type SourceVersion = { path: string; signature: string | null };

/** What one publish notes for the next. `spared` is set if the sources had changed, and lists the entries that its run used. */
type Note = { runId: number; sources: string; spared: string[] | null };

const NOTE = "last-publish.json";

/** A digest that changes whenever rows may have left the sources, or the CDM. */
async function sourceState({ history }: Workspace, sources: SourceVersion[]): Promise<string> {
  // A folder's signature shows a file that came and went between two publishes.
  const folders = [...new Set(sources.map(({ path }) => dirname(path)))];
  const published = history
    .publications()
    .flatMap(({ manifest }) => manifest.outputs.flatMap(({ madeFrom }) => Object.entries(madeFrom)))
    .filter(([key]) => key.startsWith("source:"));
  // A failed run of another folder leaves that folder's rows in the cache.
  const lastFailure = history
    .sql(
      "SELECT max(id) FROM pipeline_run WHERE status <> 'succeeded' AND options_json ->> 'source' IS NOT NULL",
    )
    .pluck()
    .get();
  return digestOf([
    sources,
    await Promise.all(folders.map(fileSignature)),
    [...new Set(published.map(String))].sort(),
    lastFailure,
  ]);
}

/** Removes the files directly in a folder, or its folders, if they were last written before an instant. */
async function removeOlder(
  folder: string,
  kind: "files" | "folders",
  before: number,
  except: string[] = [],
): Promise<void> {
  for (const name of await listFolder(folder)) {
    const stats = except.includes(name) ? null : await ifExists(stat(join(folder, name)));
    if (stats && stats.isDirectory() === (kind === "folders") && stats.mtimeMs < before)
      await remove(join(folder, name));
  }
}

/**
 * Called after each publish. The first publish after a source changes only takes note; the second removes every cache
 * entry that neither run used, except the parsed rows of unchanged files. While no source changes, nothing is removed.
 */
export async function purgeRemovedRows(
  workspace: Workspace,
  sources: SourceVersion[],
  usedEntries: Set<string>,
): Promise<void> {
  const { paths, history, digests } = workspace;
  const [latest, previous] = history
    .sql<{ id: number; at: string }>(
      "SELECT id, finished_at AS at FROM pipeline_run WHERE status = 'succeeded' ORDER BY id DESC LIMIT 2",
    )
    .all();
  if (!latest) return;
  const noteFile = join(paths.cache, NOTE);
  const noted: Note | null = await readFile(noteFile, "utf8")
    .then(JSON.parse)
    .catch(() => null);
  // If the previous publish left no note, it was killed first or was made by 0.1.0, and anything may have changed.
  const last = noted?.runId === previous?.id ? noted : null;

  if (previous && (!last || last.spared)) {
    const writtenSince = Date.parse(previous.at);
    const current = sources.flatMap(({ path, signature }) => digests.peek(path, signature) ?? []);
    await new Cache(paths.rowCache).purge({
      names: usedEntries.union(new Set(last?.spared)),
      digests: new Set(current),
      writtenSince,
    });
    await removeOlder(paths.scratch, "folders", writtenSince);
    // These are the remembered outcomes of checks, and files that a killed process was writing.
    await removeOlder(paths.cache, "files", writtenSince, ["digests.json", NOTE]);
  }
  await digests.forgetMissing();
  if (previous) redactRunsBefore(history, previous.id);
  const state = await sourceState(workspace, sources);
  const note: Note = {
    runId: latest.id,
    sources: state,
    spared: state === last?.sources ? null : [...usedEntries],
  };
  await writeWhole(noteFile, JSON.stringify(note), 0o600);
}
