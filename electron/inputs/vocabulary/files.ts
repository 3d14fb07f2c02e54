import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { digestOf } from "../../platform/digest.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import { ifExists, listFolder } from "../../platform/files.ts";

/** Athena keeps CPT4's concepts apart, without names, until an online tool merges them. */
export const CPT4 = "concept_cpt4";

const FILE_TABLES = new Set([...cdmDefinition("5.4").vocabularyTables.map((table) => table.name), CPT4]);

export const fileNameOf = (table: string): string => `${table.toUpperCase()}.csv`;

export const vocabularyError = (message: string, remedy: string): ProblemError =>
  new ProblemError({ code: "bad_vocabulary", message, remedy });

/** The vocabulary table that a file is named after, if any. */
export function tableOf(name: string): string | null {
  const table = /^(.*)\.csv$/.exec(posix.basename(name).toLowerCase())?.[1];
  return table && FILE_TABLES.has(table) ? table : null;
}

/** Of a download's file names (with forward slashes), those beside its outermost CONCEPT.csv, by table. */
export function pickTables(download: string, names: string[]): Map<string, string> {
  const depth = (name: string): number => name.split("/").length;
  const [concepts, rival] = names
    .filter((name) => tableOf(name) === "concept")
    .sort((a, b) => depth(a) - depth(b));
  const twice = (one: string, other: string): ProblemError =>
    vocabularyError(
      `The vocabulary ${download} holds both ${one} and ${other}.`,
      "Keep one of them, or point `vocabulary` in warren.yaml at the folder that you mean.",
    );
  const tables = new Map<string, string>();
  if (!concepts) return tables;
  if (rival && depth(rival) === depth(concepts)) throw twice(concepts, rival);
  for (const name of names.toSorted()) {
    const table = tableOf(name);
    if (!table || posix.dirname(name) !== posix.dirname(concepts)) continue;
    const earlier = tables.get(table);
    if (earlier) throw twice(earlier, name);
    tables.set(table, name);
  }
  return tables;
}

/** The absolute path of each table in a folder, or in the one folder that unzipping put inside it. */
export async function folderTables(folder: string): Promise<Map<string, string>> {
  const names = await listFolder(folder);
  if (!names.some((name) => tableOf(name) === "concept")) {
    for (const inner of names.splice(0)) {
      // A drive's root has folders that may not be read.
      const found = await listFolder(join(folder, inner)).catch(() => []);
      names.push(...found.map((name) => `${inner}/${name}`));
    }
  }
  return new Map([...pickTables(folder, names)].map(([table, name]) => [table, join(folder, name)]));
}

/** The files that make up a download: the zip, or the folder's tables. */
export async function vocabularyFiles(path: string): Promise<string[]> {
  const stats = await ifExists(stat(path));
  if (!stats) return [];
  if (!stats.isDirectory()) return [path];
  try {
    return [...(await folderTables(path)).values()];
  } catch (error) {
    // Opening the vocabulary reports it; a project's status can be read meanwhile.
    if (error instanceof ProblemError) return [];
    throw error;
  }
}

/** Changes with the download's contents, but not with its place. Null if it is not there. */
export async function vocabularyDigest(
  path: string,
  digests: FileDigests,
  signal?: AbortSignal,
): Promise<string | null> {
  const files = await vocabularyFiles(path);
  if (files.length === 0) return null;
  const parts = await Promise.all(
    files.map(async (file) => `${tableOf(file.replaceAll("\\", "/"))}:${await digests.of(file, signal)}`),
  );
  return digestOf(parts.sort());
}
