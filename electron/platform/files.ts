import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import pRetry from "p-retry";
import { allEnded } from "./concurrency.ts";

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

const isLocked = (error: unknown): boolean => /^(EPERM|EBUSY|EACCES)$/.test(errorCode(error) ?? "");

/**
 * Tries `work` again for about three seconds while a virus scanner or a sync client holds one of its files.
 * A failure names `userPath`, because the file at fault is often a temporary one that the user never saw.
 */
export async function retryWhileLocked(work: () => void | Promise<void>, userPath: string): Promise<void> {
  try {
    await pRetry(work, {
      retries: 8,
      minTimeout: 15,
      maxTimeout: 1000,
      shouldRetry: ({ error }) => isLocked(error),
    });
  } catch (error) {
    throw Object.assign(error as Error, { path: userPath });
  }
}

/** Renames a file or folder. */
export function move(from: string, to: string, userPath = to): Promise<void> {
  return retryWhileLocked(() => rename(from, to), userPath);
}

async function flush(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

export function flushFile(path: string): Promise<void> {
  return flush(path, "r+");
}

const FLUSH_EVERY_MS = 400;

/** Flushes a file now and then while it is being written, so that the caller's own flush has little left to wait for. */
export async function flushWhile<T>(path: string, writing: Promise<T>): Promise<T> {
  const ended = new AbortController();
  const flushing = (async () => {
    while (await setTimeout(FLUSH_EVERY_MS, true, { signal: ended.signal }).catch(() => false)) {
      // The file may not be there yet, or be locked. But a failed flush counts, since the system reports it only once.
      const handle = await open(path, "r+").catch(() => null);
      await handle?.sync().finally(() => handle.close());
    }
  })();
  await allEnded<unknown>([writing.finally(() => ended.abort()), flushing]);
  return writing;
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
    await move(draft, path);
  } finally {
    await remove(draft);
  }
}
