// A task is one query over files, as plain data. It runs the same way on this machine and on a Spark executor.
import { randomUUID } from "node:crypto";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { Database } from "../../../platform/database.ts";
import { hashFile } from "../../../platform/file-digests.ts";
import { chunksOf } from "../../../platform/file-ranges.ts";
import { remove } from "../../../platform/files.ts";
import { literal, readPath } from "../../../platform/sql.ts";

export type ByteRange = { start: number; end: number };

export type Task = {
  sql: string;
  /** The file that `sql`, a COPY, names last. Without it, the query's rows are the result. */
  writes?: string;
  /** Whether to give the SHA-256 of that file. */
  hashes?: boolean;
  /** A file that `sql` reads, and the only parts of it that it is to see. */
  excerpt?: { path: string; ranges: ByteRange[] };
};

export type WrittenFile = { path: string; rows: number; checksum?: string };
export type TaskResult = { written: WrittenFile } | { rows: unknown[] };

/** What all the tasks of a run share. */
export type TaskContext = {
  /** The only folder that a task's SQL may touch. */
  dataFolder: string;
  /** Where excerpts are read from, if the folder exists. */
  sourceFolder: string | null;
  scratchFolder: string;
  timeZone: string | null;
};

export type TaskRunner = {
  /** Fails, naming the cause, unless tasks can be run. */
  start(): Promise<void>;
  run(task: Task): Promise<TaskResult>;
  close(): Promise<void>;
};

/** What a task holds in memory, however large its partition is. DuckDB writes the rest to disk, where it can. */
const TASK_MEMORY_MIB = 320;

/** A DuckDB for this many tasks at once, each on one thread. */
export function openTaskDatabase(
  { dataFolder, scratchFolder, timeZone }: TaskContext,
  signal?: AbortSignal,
  atOnce = 1,
): Promise<Database> {
  const spillFolder = join(scratchFolder, `spill-${randomUUID()}`);
  return Database.open({
    folders: [dataFolder],
    spillFolder,
    timeZone,
    signal,
    threads: 1,
    callers: atOnce,
    memoryMiB: TASK_MEMORY_MIB * atOnce,
  });
}

function replaceLast(sql: string, text: string, replacement: string): string {
  const at = sql.lastIndexOf(text);
  if (at < 0) throw new Error(`The task's query does not name ${text}`);
  return sql.slice(0, at) + replacement + sql.slice(at + text.length);
}

/** DuckDB reads only whole files, so an excerpt is copied to one. */
async function copyExcerpt(
  { path, ranges }: NonNullable<Task["excerpt"]>,
  to: string,
  signal?: AbortSignal,
): Promise<void> {
  await using copy = await open(to, "a", 0o600);
  for (const { start, end } of ranges) {
    let at = start;
    for await (const chunk of chunksOf({ path, start, end }, signal)) {
      await copy.appendFile(chunk);
      at += chunk.length;
    }
    if (at < end) throw new Error(`${path} has become shorter`);
  }
}

/**
 * Each attempt writes a file of its own, and only the one whose result comes back is used. So a task that runs twice,
 * or dies half-way, neither doubles nor loses a row.
 */
export async function runTask(
  db: Database,
  context: TaskContext,
  { excerpt, ...task }: Task,
): Promise<TaskResult> {
  const { sql, writes, hashes } = task;
  const path = join(context.scratchFolder, randomUUID());
  if (excerpt) {
    try {
      await copyExcerpt(excerpt, path, db.signal);
      return await runTask(db, context, {
        ...task,
        sql: replaceLast(sql, readPath(excerpt.path), readPath(path)),
      });
    } finally {
      await remove(path);
    }
  }
  if (!writes) return { rows: await db.all(sql) };
  const rows = await db.run(replaceLast(sql, literal(writes), literal(path)));
  return { written: { path, rows, checksum: hashes ? await hashFile(path, db.signal) : undefined } };
}
