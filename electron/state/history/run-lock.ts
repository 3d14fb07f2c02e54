import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";

const lockPath = (folder: string, runId: number): string => join(folder, `${runId}.lock`);
const ownerPath = (folder: string, runId: number): string => join(folder, `${runId}.owner`);

/**
 * Whether a living process owns the run. A pid cannot tell, since pids are reused; so the owner holds an operating
 * system lock, by way of an empty SQLite file, which ends when and only when it dies.
 */
export function isOwned(folder: string, runId: number): boolean {
  const path = ownerPath(folder, runId);
  let probe: Sqlite.Database | undefined;
  try {
    probe = new Sqlite(path, { readonly: true, fileMustExist: true, timeout: 0 });
    probe.pragma("user_version");
    return false;
  } catch (error) {
    const { code } = error as { code?: string };
    if (code === "SQLITE_BUSY") return true;
    if (code === "SQLITE_NOTADB" || !existsSync(path)) return false;
    throw error;
  } finally {
    probe?.close();
  }
}

/**
 * Ownership of one run. Taken only inside a history transaction, so that two processes never clear a dead owner's lock
 * at once.
 */
export class RunLock {
  readonly runId: number;
  readonly #folder: string;
  readonly #held: Sqlite.Database;

  /** The caller has found the run unowned; any lock that is there is a dead owner's. */
  constructor(folder: string, runId: number) {
    this.runId = runId;
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    rmSync(lockPath(folder, runId), { force: true });
    writeFileSync(lockPath(folder, runId), `${JSON.stringify({ pid: process.pid, since: new Date() })}\n`, {
      flag: "wx",
    });
    writeFileSync(ownerPath(folder, runId), "");
    this.#held = new Sqlite(ownerPath(folder, runId), { timeout: 5000 });
    this.#held.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  }

  /** The files of an unfinished run stay: another process may be taking them over at once. */
  release(finished: boolean): void {
    this.#held.close();
    if (!finished) return;
    for (const path of [lockPath, ownerPath]) {
      try {
        rmSync(path(this.#folder, this.runId), { force: true });
      } catch {
        // On Windows, another process that is testing the lock may have the file open. The next run clears it away.
      }
    }
  }
}
