// An export holds patient data, so `git add` must not pick it up.
import { existsSync } from "node:fs";
import { appendFile, readFile, realpath, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { ifExists } from "../../platform/files.ts";

/** Has git pass over all that a folder holds. Spark, Hive and Trino pass over this file, as they do any name with a leading dot. */
export const ignoreFolder = (folder: string): Promise<void> =>
  writeFile(join(folder, ".gitignore"), "*\n", { mode: 0o600 });

function isInWorkTree(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInWorkTree(dirname(folder)));
}

/** Inside a git work tree, names some files of one folder in that folder's .gitignore. */
export async function ignoreFiles(folder: string, paths: string[]): Promise<void> {
  if (!isInWorkTree(await realpath(folder))) return;
  const file = join(folder, ".gitignore");
  const text = (await ifExists(readFile(file, "utf8"))) ?? "";
  const patterns = paths.map(
    (path) =>
      `/${basename(path)
        .replace(/[\\*?[]| $/g, "\\$&")
        .replace(/[\r\n]/g, "?")}`,
  );
  const missing = patterns.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  if (missing.length > 0)
    await appendFile(file, `${/(^|\n)$/.test(text) ? "" : "\n"}${missing.join("\n")}\n`);
}
