import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

/** The result of a file operation, or null when the file is not there. */
export async function ifExists<T>(operation: Promise<T>): Promise<T | null> {
  try {
    return await operation;
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return null;
    throw error;
  }
}

export async function listFolder(folder: string): Promise<string[]> {
  return ((await ifExists(readdir(folder))) ?? []).sort();
}

/** Makes a folder that only its owner can enter: it may hold patient data. */
export async function makePrivateFolder(folder: string): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 2 });
}

async function flush(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

export function flushFile(path: string): Promise<void> {
  return flush(path, "r+");
}

export async function flushFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and journals its entries itself.
  if (process.platform !== "win32") await flush(path, "r");
}

/** Replaces a file so that readers, and a crash, find either the old text or the new. */
export async function writeWhole(path: string, text: string, mode?: number): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, text, { mode, flush: true });
    await rename(draft, path);
  } finally {
    await remove(draft);
  }
}
