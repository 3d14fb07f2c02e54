// Files for the user are written in a draft folder beside their place, so that they appear whole.
import { chmod, copyFile, mkdtemp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { errorCode, flushFile, listFolder, makePrivateFolder, move, remove } from "../../platform/files.ts";
import { ignoreFolder } from "../../platform/git-ignore.ts";

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** Makes a private folder beside the destination, and deletes any that killed exports left there with patient data. */
export async function makeDraftFolder(path: string): Promise<string> {
  const parent = await makePrivateFolder(dirname(path));
  const prefix = `.${basename(path)}.draft-`;
  for (const name of await listFolder(parent)) {
    const pid = name.startsWith(prefix) && /^(\d+)-\w{6}$/.exec(name.slice(prefix.length))?.[1];
    if (pid && !isRunning(Number(pid))) await remove(join(parent, name));
  }
  const draft = await mkdtemp(join(parent, `${prefix}${process.pid}-`));
  await ignoreFolder(draft);
  return draft;
}

/** Copies a file so that it appears whole or not at all, for only its owner to read. */
export async function copyWhole(from: string, path: string): Promise<void> {
  const draft = await makeDraftFolder(path);
  try {
    const made = join(draft, "copy");
    await copyFile(from, made);
    await chmod(made, 0o600);
    await flushFile(made);
    await move(made, path);
  } finally {
    await remove(draft);
  }
}
