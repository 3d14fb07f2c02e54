import { join } from "node:path";
import {
  contentOf,
  engineVersionOf,
  fillsOf,
  type Manifest,
  nextId,
  partsOf,
  type StepOutput,
} from "../../state/store/output.ts";
import { alteredFiles, type Drift } from "../../targets/backend.ts";
import { csvFileOf } from "../../targets/csv/backend.ts";
import type { Snapshot } from "./snapshot.ts";

/** An index map or a sequence, as a file under data/. */
export type IndexFile = { path: string; content: string; owners: string[] } & (
  | { copyOf: string }
  | { text: string }
);

export const indexFolderOf = (environment: string): string => `indexes/${environment}`;

export function indexFiles(environment: string, outputs: StepOutput[]): IndexFile[] {
  const folder = indexFolderOf(environment);
  const maps = outputs.flatMap(({ shape, indexes }) =>
    indexes
      .filter(({ excluded }) => !excluded)
      .map(({ table, file, digest }, position) => ({
        path: `${folder}/${table}/${shape.id}.${position + 1}.parquet`,
        content: `${engineVersionOf(outputs)}:${digest}`,
        owners: [shape.id],
        copyOf: file,
      })),
  );
  const sequences = [...new Set(outputs.flatMap(({ shape }) => shape.sequences))].map((sequence) => ({
    path: `${folder}/globalSeq/${sequence}`,
    content: String(nextId(outputs, sequence)),
    owners: outputs.filter(({ shape }) => shape.sequences.includes(sequence)).map(({ shape }) => shape.id),
    text: `${nextId(outputs, sequence)}\n`,
  }));
  return [...maps, ...sequences];
}

/** Identifies a table's rows. The engine's version is part of it, so that an upgrade writes every table again. */
export const tableContent = (
  outputs: StepOutput[],
  table: string,
  cdm: string,
  parts = partsOf(outputs, table),
): string => `${cdm}:${engineVersionOf(outputs)}:${contentOf([...parts, ...fillsOf(outputs, table)])}`;

export const writersOf = (outputs: StepOutput[], table: string): string[] =>
  outputs.filter(({ shape }) => shape.writes.includes(table)).map(({ shape }) => shape.id);

/** The files of tables that the CDM no longer has, or now keeps in another backend. Left there, they would pass for current. */
export function abandonedFiles(environment: string, old: Manifest, now: Manifest): string[] {
  return Object.entries(old.tables)
    .filter(([table]) => old.location !== now.location || !now.tables[table])
    .flatMap(([table, { files = {} }]) =>
      old.location === "csv" ? csvFileOf(environment, table) : Object.keys(files),
    );
}

export type Drifts = { tables: Map<string, Drift>; files: Map<string, Drift> };

/** What has been edited or deleted since it was published. */
export async function findDrift({
  workspace,
  environment,
  backend,
  publication,
  signal,
}: Snapshot): Promise<Drifts> {
  const none = { tables: new Map(), files: new Map() };
  if (!publication) return none;
  const { manifest } = publication;
  if (signal) {
    // Tables whose digests are not known are read now, where an abort can stop it.
    const tableFiles = Object.entries(manifest.tables).flatMap(
      ([table, { files = {} }]) => backend.fileOf(table) ?? Object.keys(files),
    );
    await Promise.allSettled(
      tableFiles.map((file) => workspace.digests.of(join(workspace.paths.data, file), signal)),
    );
    signal.throwIfAborted();
  }
  const [tables, files] = await Promise.all([
    manifest.location === backend.location
      ? backend.drift(manifest)
      : new Map(Object.keys(manifest.tables).map((table) => [table, "deleted" as const])),
    alteredFiles(
      workspace.digests,
      Object.entries(manifest.files).map(([path, { digest }]) => [
        path,
        join(workspace.paths.data, path),
        digest,
      ]),
    ),
  ]);
  return workspace.history.isBeingReplaced(environment.name, publication.runId) ? none : { tables, files };
}
