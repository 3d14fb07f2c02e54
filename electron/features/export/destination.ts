import { chmod, copyFile, link, lstat, mkdtemp, readdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { CDM_VERSIONS } from "../../../shared/model/cdm.ts";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import type { ExportFormat } from "../../../shared/model/database.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import {
  errorCode,
  flushFile,
  flushFolder,
  ifExists,
  listFolder,
  makePrivateFolder,
  remove,
} from "../../platform/files.ts";

/** Spark, Hive and Trino pass over names that begin with an underscore. */
export const MANIFEST = "_export.json";

export type Destination = { path: string; format: ExportFormat; force: boolean };

const TABLES = new Set(
  CDM_VERSIONS.map(cdmDefinition).flatMap(({ tables, vocabularyTables }) =>
    [...tables, ...vocabularyTables].map(({ name }) => name),
  ),
);
/** What file managers leave in any folder that they have shown. */
const LITTER = /^(\.DS_Store|Thumbs\.db|desktop\.ini)$/;

const badPlace = (message: string): ProblemError =>
  new ProblemError({ code: "bad_export_path", message, remedy: "Choose another path. Nothing was changed." });

const taken = (path: string): ProblemError =>
  new ProblemError({
    code: "export_exists",
    message: `${path} already exists, so nothing was exported.`,
    remedy: "Choose another path, or replace it (--force).",
  });

/** DuckDB would replay an old file's log into the new one. */
const logOf = (path: string): string => `${path}.wal`;

/** Something in a folder that no export would have put there. */
async function strangerIn(folder: string, table?: string): Promise<string | undefined> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const stem = entry.name.replace(/\.parquet$/, "");
    if (entry.isDirectory() && !table && TABLES.has(entry.name)) {
      const inner = await strangerIn(join(folder, entry.name), entry.name);
      if (inner) return join(entry.name, inner);
    } else if (
      !entry.isFile() ||
      !(entry.name === MANIFEST || LITTER.test(entry.name) || (stem !== entry.name && TABLES.has(stem)))
    ) {
      return entry.name;
    }
  }
  return undefined;
}

/** Refuses a path that is taken, unless told to replace it. A folder is replaced only if it is an export. */
export async function requireFree({ path, format, force }: Destination): Promise<void> {
  const stats = await ifExists(lstat(path));
  if (format === "duckdb") {
    if (stats && !stats.isFile())
      throw badPlace(`${path} is a folder or a link, and a DuckDB export is a file.`);
    if (!force && stats) throw taken(path);
    if (!force && (await ifExists(lstat(logOf(path))))) throw taken(logOf(path));
    return;
  }
  if (!stats) return;
  if (!stats.isDirectory()) throw badPlace(`${path} is a file or a link, and a Parquet export is a folder.`);
  const stranger = await strangerIn(path);
  if (stranger)
    throw badPlace(
      `${path} already holds ${stranger}, which is no part of an export, so it is not replaced.`,
    );
  if (!force && (await listFolder(path)).some((name) => !LITTER.test(name))) throw taken(path);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** A private folder beside the destination. Those that killed exports left there go, since they hold patient data. */
export async function makeDraftFolder(path: string): Promise<string> {
  const parent = await makePrivateFolder(dirname(path));
  const prefix = `.${basename(path)}.draft-`;
  for (const name of await listFolder(parent)) {
    const pid = name.startsWith(prefix) && /^(\d+)-\w{6}$/.exec(name.slice(prefix.length))?.[1];
    if (pid && !isRunning(Number(pid))) await remove(join(parent, name));
  }
  return mkdtemp(join(parent, `${prefix}${process.pid}-`));
}

/** Copies a file so that it appears whole or not at all, for only its owner to read. */
export async function copyWhole(from: string, path: string): Promise<void> {
  const draft = await makeDraftFolder(path);
  try {
    const made = join(draft, "copy");
    await copyFile(from, made);
    await chmod(made, 0o600);
    await flushFile(made);
    await rename(made, path);
  } finally {
    await remove(draft);
  }
}

async function placeFile(made: string, { path, force }: Destination): Promise<void> {
  if (force) {
    await rename(made, path);
    return remove(logOf(path));
  }
  // Unlike a rename, a link cannot replace a file that has just appeared. Some file systems have no links.
  await link(made, path).catch((error) =>
    errorCode(error) === "EEXIST" ? Promise.reject(taken(path)) : rename(made, path),
  );
}

async function placeFolder(made: string, { path }: Destination): Promise<void> {
  const aside = `${made}.replaced`;
  await ifExists(rename(path, aside));
  try {
    await rename(made, path);
  } catch (error) {
    await ifExists(rename(aside, path));
    throw error;
  }
}

/** Moves a finished export from its draft folder to its place. */
export async function putInPlace(made: string, destination: Destination): Promise<void> {
  await requireFree(destination);
  await (destination.format === "duckdb" ? placeFile : placeFolder)(made, destination);
  await flushFolder(dirname(destination.path));
}
