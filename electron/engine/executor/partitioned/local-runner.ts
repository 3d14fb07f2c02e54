import { limit } from "../../../platform/concurrency.ts";
import type { Database } from "../../../platform/database.ts";
import { threadCount } from "../../../platform/instance.ts";
import { openTaskDatabase, runTask, type TaskContext, type TaskRunner } from "./task.ts";

/** Runs tasks in this process, one on each core. */
export function localRunner(context: TaskContext, signal?: AbortSignal): TaskRunner {
  const cores = limit(threadCount());
  const opened: Promise<Database>[] = [];
  const idle: Promise<Database>[] = [];
  const open = (): Promise<Database> => {
    const db = openTaskDatabase(context, signal);
    opened.push(db);
    return db;
  };
  let closed = false;
  return {
    start: async () => {},
    run: (task) =>
      cores(async () => {
        signal?.throwIfAborted();
        if (closed) throw new Error("The database is closed");
        const db = idle.pop() ?? open();
        try {
          return await runTask(await db, context, task);
        } finally {
          idle.push(db);
        }
      }),
    async close() {
      closed = true;
      await Promise.allSettled(opened.map(async (db) => (await db).close()));
    },
  };
}
