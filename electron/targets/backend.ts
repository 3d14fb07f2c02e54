import type { CdmDefinition, CdmTable } from "../../shared/model/cdm.ts";
import type { Problem } from "../../shared/model/problem.ts";
import type { FileDigests } from "../platform/file-digests.ts";
import type { QueryContext } from "../platform/query-context.ts";
import type { DatabaseLoad, Journal } from "../state/history/journal.ts";
import type { Manifest, Part, StepOutput } from "../state/store/output.ts";

/** Each completes "the table was …". */
export type Drift =
  "edited" | "deleted" | "not loaded from this vocabulary" | "taken over by another project or environment";

/** The services that a run provides to a database loader. */
export type Staging = {
  cdm: CdmDefinition;
  signal: AbortSignal;
  /** A SELECT of a vocabulary table, and the lengths that its fields need beyond the CDM's. */
  vocabularyTable(table: CdmTable): Promise<{ query: string; lengths: Record<string, number> }>;
  /** A SELECT of some writers' rows, as the CDM holds them. */
  query(outputs: StepOutput[], table: string, parts: Part[]): string;
  /** The published outputs, if their rows of a table are those that `content` names and can be compared with this run's. */
  outputsWith(table: string, content: string): StepOutput[] | null;
  /** Keeps a query's rows in DuckDB until the run ends. */
  scratchTable(query: string): Promise<{ name: string; rows: number }>;
  /** Writes a query's rows as the table's CSV in the staging folder. */
  render(table: CdmTable, query: string): Promise<{ file: string; rows: number }>;
};

/** Works out, table by table, what a database must be sent. */
export type Loader = {
  /** With `repair`, the table is sent even if it differs from `content` only by manual edits. */
  stage(table: string, outputs: StepOutput[], content: string, repair: boolean): Promise<void>;
  /** `wholePipeline` is false for one step's cascade, and for a restore. */
  finish(wholePipeline: boolean): Promise<DatabaseLoad>;
};

export type CommitOptions = {
  /** Aborts the publish, unless the backend may already have committed it. */
  signal: AbortSignal;
  /** How long to wait for a server to answer at all. */
  withinMs?: number;
};

/**
 * It is unknown whether the backend committed the publish. The journal is kept, so that `resume` can
 * find out.
 */
export class PublishInDoubt extends Error {}

/** How a backend keeps each table as a folder of files. Paths are under data/. */
export type TableFolders = {
  /** The file for the stored part at this place among the table's. */
  fileOf(table: string, position: number): string;
  /** Every file that a reader would take for a part of the table. */
  filesOnDisk(table: string): Promise<string[]>;
  /** What to copy to a file, and how, given a SELECT of the table's fields. */
  copyOf(table: CdmTable, query: string): { select: string; options: string };
};

/** Where an environment's CDM lives. The engine, the mappings and the store are the same for all. */
export type Backend = {
  /** Identifies the destination. When it changes, every table is published again. */
  location: string;
  /** The destination in words, for the confirm dialog. */
  destination: string;
  /** Where a table is published under data/, or null if not as one file. */
  fileOf(table: string): string | null;
  tableFolders?: TableFolders;
  /** Fails before a run does any work, if it could not publish. */
  preflight(manifest: Manifest | null): Promise<void>;
  /** The tables that no longer hold what the manifest published. */
  drift(manifest: Manifest): Promise<Map<string, Drift>>;
  /** For when the history knows of no publish: whether any of these tables is there, and may have stable ids. */
  mayHoldStableIds(tables: string[]): Promise<boolean>;
  /** Only for a CDM that is kept outside data/, and so may be newer than it: the highest stable id of each table. */
  lastStableIds?(): Promise<Record<string, string>>;
  /** Why the last `drift` may have missed some. */
  warnings(): Problem[];
  /** Only for a backend whose tables are not files. */
  loader?(staging: Staging): Loader;
  /** Commits `journal.load` atomically, after the files have moved. It may be called again after a crash. */
  commit(journal: Journal, stagingFolder: string, options: CommitOptions): Promise<void>;
  /** A CSV of the table as it is now, or null if the table is not there. */
  publishedFile(table: string, context: QueryContext): Promise<string | null>;
};

/** Which of some files, given as [name, path, digest], are not as they were. */
export async function alteredFiles(
  digests: FileDigests,
  files: [string, string, string][],
): Promise<Map<string, Drift>> {
  const altered = new Map<string, Drift>();
  await Promise.all(
    files.map(async ([name, path, digest]) => {
      // Whatever cannot be read as a file is not what was published.
      const found = await digests.of(path).catch(() => "unreadable");
      if (found !== digest) altered.set(name, found === null ? "deleted" : "edited");
    }),
  );
  return altered;
}
