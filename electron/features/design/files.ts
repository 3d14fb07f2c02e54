import { createHash } from "node:crypto";
import { readFile, realpath, stat, unlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { SavedFile } from "../../../shared/model/design.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { LIMITS } from "../../inputs/project/limits.ts";
import { limit } from "../../platform/concurrency.ts";
import { ifExists, move, writeWhole } from "../../platform/files.ts";

/** Writes run one at a time, so that two saves cannot both find the file unchanged. */
const inTurn = limit(1);

const versionOf = (text: string): string => createHash("sha256").update(text).digest("hex");

function refusal(file: string, code: string, what: string, remedy: string): ProblemError {
  return new ProblemError({ code, message: `${file} ${what}`, remedy, file });
}

function requireSize(file: string, bytes: number): void {
  if (bytes <= LIMITS.projectFileBytes) return;
  throw refusal(
    file,
    "limit",
    "is over 1 MiB, the limit.",
    "Split it, or move long value lists into a code map.",
  );
}

export async function readDesignFile(folder: string, file: string): Promise<SavedFile | null> {
  const path = join(folder, file);
  requireSize(file, (await ifExists(stat(path)))?.size ?? 0);
  const bytes = await ifExists(readFile(path));
  if (!bytes) return null;
  try {
    // The byte order mark stays in the text, and so is saved again.
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return { text, version: versionOf(text) };
  } catch {
    throw refusal(
      file,
      "encoding",
      "has an encoding other than UTF-8.",
      "Save it as UTF-8 in a text editor.",
    );
  }
}

/** The path of a file. It throws if the file is no longer at `version`, or if it or its folder is a link. */
async function unchangedPath(folder: string, file: string, version: string | null): Promise<string> {
  const home = join(await realpath(folder), dirname(file));
  const path = join(home, basename(file));
  for (const own of [home, path]) {
    const real = (await ifExists(realpath(own))) ?? own;
    if (real.toLowerCase() === own.toLowerCase()) continue;
    throw refusal(
      file,
      "path_outside",
      `is a link to ${real}, so it was left alone.`,
      "Edit it in a text editor.",
    );
  }
  if (((await readDesignFile(folder, file))?.version ?? null) === version) return path;
  throw refusal(
    file,
    "changed_on_disk",
    "has been changed outside this window, so it was left alone.",
    "Look at the change, and try again.",
  );
}

async function write(path: string, text: string): Promise<void> {
  await writeWhole(path, text, (await ifExists(stat(path)))?.mode);
}

export function saveDesignFile(
  folder: string,
  file: string,
  text: string,
  version: string | null,
): Promise<SavedFile> {
  return inTurn(async () => {
    requireSize(file, Buffer.byteLength(text));
    const path = await unchangedPath(folder, file, version);
    await write(path, text);
    return { text, version: versionOf(text) };
  });
}

export function deleteDesignFile(folder: string, file: string, version: string): Promise<void> {
  return inTurn(async () => unlink(await unchangedPath(folder, file, version)));
}

export type FileChange = { file: string; before: SavedFile; text: string };

/** Saves some files and then moves one. If any of it fails, the files are put back as they were. */
export function saveAndMove(folder: string, changes: FileChange[], from: string, to: string): Promise<void> {
  return inTurn(async () => {
    // Where case is ignored, a name that differs only in case is the same file.
    if (from.toLowerCase() !== to.toLowerCase()) await unchangedPath(folder, to, null);
    const written: { path: string; text: string }[] = [];
    try {
      for (const { file, before, text } of changes) {
        const path = await unchangedPath(folder, file, before.version);
        await write(path, text);
        written.push({ path, text: before.text });
      }
      if (from !== to) await move(join(folder, from), join(folder, to));
    } catch (error) {
      for (const { path, text } of written) await write(path, text);
      throw error;
    }
  });
}
