// A task is one query over files, as plain data. It runs the same way on this machine and on a Spark executor.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Database } from "../../../platform/database.ts";
import { hashFile } from "../../../platform/file-digests.ts";
import { literal } from "../../../platform/sql.ts";

/** With `copyOptions` the rows go to a file, and otherwise they are the result. */
export type Task = { select: string; copyOptions?: string };

export type WrittenFile = { path: string; rows: number; checksum: string };
export type TaskResult = { written: WrittenFile } | { rows: unknown[] };

/** What all the tasks of a run share. */
export type TaskContext = {
  /** The only folders that a task may touch. */
  folders: string[];
  scratchFolder: string;
  timeZone: string | null;
};

export type TaskRunner = {
  /** Fails, naming the cause, unless tasks can be run. */
  start(): Promise<void>;
  run(task: Task): Promise<TaskResult>;
  close(): Promise<void>;
};

/** What a task may hold in memory, however large its partition is. DuckDB writes the rest to disk. */
const TASK_MEMORY_MIB = 384;

/** A DuckDB for one task at a time, on one thread. */
export function openTaskDatabase(
  { folders, scratchFolder, timeZone }: TaskContext,
  signal?: AbortSignal,
): Promise<Database> {
  const spillFolder = join(scratchFolder, `spill-${randomUUID()}`);
  return Database.open({ folders, spillFolder, timeZone, signal, threads: 1, memoryMiB: TASK_MEMORY_MIB });
}

/**
 * Each attempt writes a file of its own, and only the one whose result comes back is used. So a task that runs twice,
 * or dies half-way, neither doubles nor loses a row.
 */
export async function runTask(db: Database, { scratchFolder }: TaskContext, task: Task): Promise<TaskResult> {
  if (!task.copyOptions) return { rows: await db.all(task.select) };
  const path = join(scratchFolder, `${randomUUID()}.parquet`);
  const rows = await db.run(`COPY (${task.select}) TO ${literal(path)} (${task.copyOptions})`);
  return { written: { path, rows, checksum: await hashFile(path, db.signal) } };
}
