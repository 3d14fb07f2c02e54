import { link, lstat, realpath } from "node:fs/promises";
import { basename, dirname } from "node:path";
import type { ExportFormat } from "../../../shared/model/database.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { errorCode, flushFolder, ifExists, listFolder, move, remove } from "../../platform/files.ts";
import { ignoreFolder, ignorePaths, isInWorkTree } from "../../platform/git-ignore.ts";
import { isClutter, whyNotDuckDbExport, whyNotParquetExport } from "./earlier-export.ts";

export type Destination = { path: string; format: ExportFormat; force: boolean };

const badPlace = (message: string): ProblemError =>
  new ProblemError({ code: "bad_export_path", message, remedy: "Choose another path. Nothing was changed." });

const taken = (path: string): ProblemError =>
  new ProblemError({
    code: "export_exists",
    message: `${path} already exists, so nothing was exported.`,
    remedy: "Choose another path or, if it is an earlier export, replace it (--force).",
  });

/** DuckDB would replay an old file's log into the new one. */
const logOf = (path: string): string => `${path}.wal`;

/** Refuses a path that is taken, unless it holds an earlier export and `force` is set. `tables` are those to be exported. */
export async function requireFree({ path, format, force }: Destination, tables: string[]): Promise<void> {
  const isFile = format === "duckdb";
  // Windows's prefix for long paths is the one question mark that DuckDB allows.
  if (isFile && path.replace(/^\\\\\?\\/, "").includes("?"))
    throw badPlace(`${path} has a '?' in it, which DuckDB takes for the end of a database's path.`);
  const stats = await ifExists(lstat(path));
  if (!stats) {
    if (isFile && !force && (await ifExists(lstat(logOf(path))))) throw taken(logOf(path));
    return;
  }
  if (isFile && !stats.isFile())
    throw badPlace(`${path} is a folder or a link, and a DuckDB export is a file.`);
  if (!isFile && !stats.isDirectory())
    throw badPlace(`${path} is a file or a link, and a Parquet export is a folder.`);
  if (isFile && !force) throw taken(path);
  // An empty file, such as mktemp makes, has nothing to lose.
  const why = isFile
    ? stats.size > 0 && (await whyNotDuckDbExport(path, tables))
    : await whyNotParquetExport(path);
  if (why) throw badPlace(`${path} is not replaced, because ${why}.`);
  if (!force && !(await listFolder(path)).every(isClutter)) throw taken(path);
}

async function placeFile(made: string, { path, force }: Destination): Promise<void> {
  const [folder, name] = [dirname(path), basename(path)];
  if (isInWorkTree(await realpath(folder))) await ignorePaths(folder, [name, logOf(name)]);
  if (force) {
    await move(made, path);
    return remove(logOf(path));
  }
  // Unlike a rename, a link cannot replace a file that has just appeared. Some file systems have no links.
  await link(made, path).catch((error) =>
    errorCode(error) === "EEXIST" ? Promise.reject(taken(path)) : move(made, path),
  );
}

async function placeFolder(made: string, { path }: Destination): Promise<void> {
  await ignoreFolder(made);
  const aside = `${made}.replaced`;
  await ifExists(move(path, aside, path));
  try {
    await move(made, path);
  } catch (error) {
    await ifExists(move(aside, path));
    throw error;
  }
}

/** Moves a finished export from its draft folder to its place. */
export async function putInPlace(made: string, destination: Destination, tables: string[]): Promise<void> {
  await requireFree(destination, tables);
  await (destination.format === "duckdb" ? placeFile : placeFolder)(made, destination);
  await flushFolder(dirname(destination.path));
}
