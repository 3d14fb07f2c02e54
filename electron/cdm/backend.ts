import type { Generation } from "../plan/output.ts";
import type { FileDigests } from "../platform/file-digests.ts";
import type { Workbench } from "../platform/workbench.ts";

export type Alteration = "edited" | "deleted";

/** All that a publish will do. Once it is in the history, any process can finish the job. */
export type Journal = {
  environment: string;
  generation: Generation;
  /** Paths under data/: staged files to put in place, with their digests, and files to take away. */
  files: Record<string, string>;
  removals: string[];
  /** For a backend that does not keep tables as files: the staged CSV of each changed table, under the run's staging folder. */
  tables: Record<string, string>;
};

/** The backend cannot tell whether it took the publish. The journal stays, for `resume` to settle. */
export class PublishInDoubt extends Error {}

/** Where an environment's CDM lives. The engine, the mappings and the store are the same for all. */
export type Backend = {
  /** Tells one place from another, so that a change of backend publishes everything again. */
  location: string;
  /** The place in words, for the confirm dialog. */
  destination: string;
  /** Where a table is published under data/, or null if not as a file. */
  fileOf(table: string): string | null;
  /** Fails before a run does any work, if it could not publish. */
  preflight(generation: Generation | null): Promise<void>;
  /** The tables that no longer hold what the generation published. */
  alterations(generation: Generation): Promise<Map<string, Alteration>>;
  /** Takes `journal.tables` all or nothing, after the files have moved. It may be called again after a crash. */
  commit(journal: Journal, stagingFolder: string): Promise<void>;
  /** A CSV of the table as it is now, or null if the table is not there. */
  publishedFile(table: string, bench: Workbench): Promise<string | null>;
};

/** Which of some files, given as [name, path, digest], are not as they were. */
export async function alteredFiles(
  digests: FileDigests,
  files: [string, string, string][],
): Promise<Map<string, Alteration>> {
  const altered = new Map<string, Alteration>();
  await Promise.all(
    files.map(async ([name, path, digest]) => {
      // Whatever cannot be read as a file is not what was published.
      const found = await digests.of(path).catch(() => "unreadable");
      if (found !== digest) altered.set(name, found === null ? "deleted" : "edited");
    }),
  );
  return altered;
}
