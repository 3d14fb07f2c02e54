import { limit } from "../../../platform/concurrency.ts";
import type { Database } from "../../../platform/database.ts";
import { threadCount } from "../../../platform/instance.ts";
import { openTaskDatabase, runTask, type TaskContext, type TaskRunner } from "./task.ts";

/** Runs tasks in this process, one on each core. They pool their memory, so a large one can use what a small one leaves. */
export function localRunner(context: TaskContext, signal?: AbortSignal): TaskRunner {
  const cores = limit(threadCount());
  let db: Promise<Database> | undefined;
  let closed = false;
  return {
    start: async () => {},
    run: (task) =>
      cores(async () => {
        signal?.throwIfAborted();
        if (closed) throw new Error("The database is closed");
        db ??= openTaskDatabase(context, signal, threadCount());
        return runTask(await db, context, task);
      }),
    async close() {
      closed = true;
      await (await db?.catch(() => null))?.close();
    },
  };
}
