// Keeps patient data away from `git add`.
import { existsSync } from "node:fs";
import { appendFile, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withNewlinesOf } from "../../shared/yaml/splice.ts";
import { ifExists } from "./files.ts";

/**
 * Has git pass over all that a folder holds. Spark, Hive and Trino pass over this file, as they do any name with a
 * leading dot. With the flag "wx" it fails rather than replace a .gitignore.
 */
export const ignoreFolder = (folder: string, flag: "w" | "wx" = "w"): Promise<void> =>
  writeFile(join(folder, ".gitignore"), "*\n", { mode: 0o600, flag });

export function isInWorkTree(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInWorkTree(dirname(folder)));
}

/** Git drops a space at the end of a line, and a pattern cannot hold a line break. */
const patternOf = (path: string): string => `/${path.replace(/[\\*?[]| $/g, "\\$&").replace(/[\r\n]/g, "?")}`;

/**
 * Adds to a folder's .gitignore those of `paths` that it lacks, under the comment `why`. They are relative to the
 * folder, with forward slashes. Nothing is added if a line matches `unless`.
 */
export async function ignorePaths(
  folder: string,
  paths: string[],
  { why, unless }: { why?: string; unless?: RegExp } = {},
): Promise<void> {
  const file = join(folder, ".gitignore");
  const text = (await ifExists(readFile(file, "utf8"))) ?? "";
  const lines = text.split(/\r?\n/);
  const missing = paths.map(patternOf).filter((pattern) => !lines.includes(pattern));
  if (missing.length === 0 || lines.some((line) => unless?.test(line))) return;
  const added = why ? [`# ${why}`, ...missing] : missing;
  await appendFile(file, withNewlinesOf(text, `${lines.at(-1) ? "\n" : ""}${added.join("\n")}\n`));
}
