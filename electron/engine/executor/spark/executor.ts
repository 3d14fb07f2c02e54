// The part of Warren that runs on a Spark executor.
import { randomUUID } from "node:crypto";
import { access, constants, readFile, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { scanRange } from "../../../inputs/sources/csv/scan.ts";
import { copier } from "../../../platform/file-copy.ts";
import { rangeHasher } from "../../../platform/file-digests.ts";
import { errorCode, listFolder, move } from "../../../platform/files.ts";
import type { Procedure } from "../../../platform/procedures.ts";
import { openTaskDatabase, runTask } from "../partitioned/task.ts";
import {
  decode,
  encode,
  type JobHeader,
  listPath,
  outcomeName,
  REFUSED,
  type Refusal,
  type SparkTask,
  type TaskList,
  type TaskOutcome,
  VERSION,
} from "./protocol.ts";

const WATCH_MS = 1000;

const PROCEDURES: Procedure<never, unknown>[] = [copier, rangeHasher, scanRange];

const procedureNamed = (name: string) =>
  PROCEDURES.find((procedure) => procedure.name === name) as Procedure<unknown, unknown>;

async function runList(folder: string, { context, tasks }: TaskList): Promise<void> {
  // Spark may leave this process running when a run is aborted or a worker dies. The job's folder goes when it ends.
  const stop = new AbortController();
  const watch = setInterval(() => access(folder).catch((error) => stop.abort(error)), WATCH_MS).unref();
  const db = await openTaskDatabase(context, stop.signal);
  const run = (task: SparkTask): Promise<unknown> =>
    "procedure" in task
      ? procedureNamed(task.procedure).run(task.args, stop.signal)
      : runTask(db, context, task);
  try {
    const done = new Set(await listFolder(folder));
    for (const task of tasks.filter(({ id }) => !done.has(outcomeName(id)))) {
      // A query that fails would fail again, and its message may quote a value. So Spark is not told of it.
      const outcome: TaskOutcome = await run(task).then(
        (result) => ({ result }),
        (error: Error) => ({ error: { message: error.message, code: errorCode(error) } }),
      );
      stop.signal.throwIfAborted();
      const draft = join(folder, `${randomUUID()}.tmp`);
      await writeFile(draft, JSON.stringify(outcome), { mode: 0o600 });
      await move(draft, join(folder, outcomeName(task.id)));
    }
  } finally {
    clearInterval(watch);
    await db.close();
  }
}

/** Runs the tasks that one of Spark's input lines names, and returns the line to print. */
export async function runSparkTask(line: string): Promise<string> {
  const [header = "", list] = line.split(" ");
  const { version, folder } = decode<JobHeader>(header);
  const refuse = (refusal: Refusal): string => `${REFUSED}${encode(refusal)}`;
  if (version !== VERSION) return refuse({ host: hostname(), version: VERSION });
  const unusable = (path: string, mode: number): Promise<string | null> =>
    access(path, mode).then(
      () => null,
      (error) => refuse({ host: hostname(), path, code: `${errorCode(error)}` }),
    );
  const noData = await unusable(folder, constants.W_OK);
  if (noData) return noData;
  const given: TaskList = JSON.parse(await readFile(listPath(folder, Number(list)), "utf8"));
  const { sourceFolder } = given.context;
  const noSource = sourceFolder && (await unusable(sourceFolder, constants.R_OK));
  if (noSource) return noSource;
  await runList(folder, given);
  return "done";
}
