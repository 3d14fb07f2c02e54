// A database is read by copying its declared tables to local files, the extracts. From there on they are source files
// like any other: their content decides what is stale, and a resumed run goes on with the files that it began with.
import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Environment, Project, SourceDatabase } from "../../../../shared/model/project.ts";
import { digestOf } from "../../../platform/digest.ts";
import { ifExists, listFolder, makePrivateFolder, move, remove } from "../../../platform/files.ts";
import { foldName } from "../settings.ts";
import type { SourceFile } from "../source-file.ts";
import type { NamedTable } from "./driver.ts";
import { openDatabase } from "./drivers.ts";

/** One database's extracts. The folder is named for all that defines them. */
type ExtractSet = { database: SourceDatabase; tables: NamedTable[]; folder: string };

/** The last time that this process read a database. `endedAt` is null while it is still reading. */
type Reading = { done: Promise<void>; endedAt: number | null; failed: boolean };

/** A failure is reported to all who ask within this time, rather than waiting for the server again. */
const RETRY_AFTER_MS = 2000;
const ABANDONED_AFTER_MS = 3600_000;

/** By folder. They outlive any one command, because the app asks for the status far more often than a database can be read. */
const readings = new Map<string, Reading>();
const expired = new Set<string>();

const rootOf = ({ dataFolder }: Project, { name }: Environment): string =>
  join(dataFolder, "cache", "extracts", name);
const pathIn = (folder: string, { name }: NamedTable): string => join(folder, `${digestOf(name)}.extract`);

function extractSets(project: Project, environment: Environment): ExtractSet[] {
  const declared = project.sources.flatMap(({ name, table }) => (table ? [{ ...table, name }] : []));
  return Object.entries(environment.databases).flatMap(([name, database]) => {
    const tables = declared.filter((table) => table.database === name);
    const folder = join(rootOf(project, environment), digestOf([database, tables, environment.timeZone]));
    return tables.length > 0 ? [{ database, tables, folder }] : [];
  });
}

function locate(project: Project, environment: Environment, name: string): [ExtractSet, NamedTable] | [] {
  for (const set of extractSets(project, environment)) {
    const table = set.tables.find((one) => foldName(one.name) === foldName(name));
    if (table) return [set, table];
  }
  return [];
}

/** The extract that a name in `from` stands for. Null for any other name, or if this environment has it as a file. */
export function extractOf(project: Project, environment: Environment, name: string): SourceFile | null {
  const [set, table] = locate(project, environment, name);
  return set && table ? { name: table.name, path: pathIn(set.folder, table) } : null;
}

async function extract(
  { database, tables, folder }: ExtractSet,
  timeZone: string | null,
  signal?: AbortSignal,
) {
  const draft = await makePrivateFolder(`${folder}.${randomUUID()}.tmp`);
  try {
    {
      await using snapshot = await openDatabase(database, {
        timeZone,
        signal: signal ?? new AbortController().signal,
      });
      await snapshot.extract(tables.map((table) => ({ ...table, path: pathIn(draft, table) })));
    }
    await makePrivateFolder(folder);
    for (const table of tables) await move(pathIn(draft, table), pathIn(folder, table));
  } finally {
    await remove(draft);
  }
}

/** If the name is a table's, reads its whole database, unless the extracts are there and have not expired. */
export async function ensureExtract(
  project: Project,
  environment: Environment,
  name: string,
  signal?: AbortSignal,
): Promise<void> {
  const [set] = locate(project, environment, name);
  if (!set) return;
  const { folder, tables } = set;
  const present = await Promise.all(tables.map((table) => ifExists(stat(pathIn(folder, table)))));
  const last = readings.get(folder);
  if (last && (last.endedAt === null || (last.failed && Date.now() - last.endedAt < RETRY_AFTER_MS)))
    return last.done;
  if (!expired.has(folder) && !last?.failed && present.every(Boolean)) return;
  expired.delete(folder);
  const reading: Reading = { done: extract(set, environment.timeZone, signal), endedAt: null, failed: false };
  readings.set(folder, reading);
  try {
    await reading.done;
  } catch (error) {
    reading.failed = true;
    throw error;
  } finally {
    reading.endedAt = Date.now();
  }
}

/**
 * Makes the next use of each database read it again, unless this process has read it within `maxAgeMs`. It also removes
 * the extracts of earlier definitions. It must not be called while a run is unfinished.
 */
export async function expireExtracts(
  project: Project,
  environment: Environment,
  maxAgeMs: number,
): Promise<void> {
  const folders = extractSets(project, environment).map(({ folder }) => folder);
  for (const folder of folders) {
    const last = readings.get(folder);
    // A reading that is under way may have begun before the change that the caller wants to see.
    if (maxAgeMs === 0) await last?.done.catch(() => {});
    const isRecent = last && !last.failed && Date.now() - (last.endedAt ?? Date.now()) < maxAgeMs;
    if (isRecent) continue;
    // A failure is forgotten too, since the operator may just have put its cause right.
    expired.add(folder);
    readings.delete(folder);
  }
  const root = rootOf(project, environment);
  for (const name of await listFolder(root)) {
    const path = join(root, name);
    if (!folders.includes(path) && !(name.endsWith(".tmp") && (await isBeingWritten(path))))
      await remove(path);
  }
}

async function isBeingWritten(folder: string): Promise<boolean> {
  const paths = [folder, ...(await listFolder(folder)).map((name) => join(folder, name))];
  const stats = await Promise.all(paths.map((path) => ifExists(stat(path))));
  return stats.some((one) => one && Date.now() - one.mtimeMs < ABANDONED_AFTER_MS);
}
