import { lstat, mkdir, mkdtemp, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { PROJECT_FILE, PROJECT_FOLDERS } from "../../../shared/model/project-layout.ts";
import { errorCode, ifExists, listFolder, move, remove } from "../../platform/files.ts";
import { ignorePaths } from "../../platform/git-ignore.ts";

/**
 * A new project would take these for its own, whether or not it writes them. A tests/ folder may be there already,
 * as it is in many repositories: no run reads it.
 */
const RESERVED = [PROJECT_FILE, ...PROJECT_FOLDERS.filter((name) => name !== "tests"), "data"];

function occupied(message: string): ProblemError {
  return new ProblemError({
    code: "folder_not_empty",
    message: `${message}, so nothing was created.`,
    remedy: "Choose a new or empty folder.",
  });
}

async function refuseTaken(folder: string, names: string[]): Promise<void> {
  for (const name of names) {
    if (!(await ifExists(lstat(join(folder, name))))) continue;
    throw occupied(
      name === PROJECT_FILE ? `${folder} is a Warren project already` : `${folder} already holds "${name}"`,
    );
  }
}

// Written here and not shipped with the template, because npm leaves .gitignore files out of a package.
const ignoreData = (folder: string): Promise<void> =>
  ignorePaths(folder, ["data/"], {
    why: "Warren's output and history may hold patient data.",
    unless: /^\/?data\/?$/,
  });

/** Removes `folder` and its parents up to `outermost`, as far as they are empty. */
async function removeEmptyFolders(folder: string, outermost: string): Promise<void> {
  for (let path = folder; path.length >= outermost.length; path = dirname(path)) {
    await rmdir(path).catch(() => {});
  }
}

/**
 * Has `write` make a project in a draft folder, then moves it into `folder`, beside whatever else is there.
 * Nothing is overwritten, and a failure leaves nothing behind.
 */
export async function fillFolder(
  folder: string,
  write: (draft: string) => Promise<void>,
  signal: AbortSignal | undefined,
  alsoWrites: string[] = [],
): Promise<void> {
  await refuseTaken(folder, [...RESERVED, ...alsoWrites]);
  const outermost = await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    const isFile = errorCode(error) === "EEXIST" || errorCode(error) === "ENOTDIR";
    throw isFile ? occupied(`${folder} is a file, or inside one`) : error;
  });
  const made: string[] = [];
  try {
    const draft = await mkdtemp(join(folder, ".warren-draft-"));
    made.push(draft);
    await write(draft);
    signal?.throwIfAborted();
    // warren.yaml goes last: until it is there, the folder is no project.
    const names = [...(await listFolder(draft)).filter((name) => name !== PROJECT_FILE), PROJECT_FILE];
    await refuseTaken(folder, names);
    for (const name of names) {
      await move(join(draft, name), join(folder, name));
      made.push(join(folder, name));
    }
    await ignoreData(folder);
    await remove(draft);
  } catch (error) {
    await Promise.all(made.map(remove));
    if (outermost) await removeEmptyFolders(folder, outermost);
    throw error;
  }
}
