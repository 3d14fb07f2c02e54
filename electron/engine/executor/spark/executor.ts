// The part of Warren that runs on a Spark executor.
import { randomUUID } from "node:crypto";
import { access, constants, readFile, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { scanRange } from "../../../inputs/sources/csv/scan.ts";
import { remember } from "../../../platform/concurrency.ts";
import type { Database } from "../../../platform/database.ts";
import { copier } from "../../../platform/file-copy.ts";
import { rangeHasher } from "../../../platform/file-digests.ts";
import { errorCode, listFolder, move } from "../../../platform/files.ts";
import type { Procedure } from "../../../platform/procedures.ts";
import { openTaskDatabase, runTask, type TaskContext } from "../partitioned/task.ts";
import {
  decode,
  encode,
  type JobHeader,
  listPath,
  outcomeName,
  REFUSED,
  type Refusal,
  type TaskList,
  type TaskOutcome,
  VERSION,
} from "./protocol.ts";

const WATCH_MS = 1000;

const PROCEDURES: Procedure<never, unknown>[] = [copier, rangeHasher, scanRange];

const procedureNamed = (name: string) =>
  PROCEDURES.find((procedure) => procedure.name === name) as Procedure<unknown, unknown>;

/** What the lists of one job share in this process. Opening DuckDB costs more than many a task. */
class Worker {
  readonly #folder: string;
  readonly #context: TaskContext;
  readonly #stop = new AbortController();
  readonly #watch: NodeJS.Timeout;
  #db: Promise<Database> | undefined;

  constructor(folder: string, context: TaskContext) {
    this.#folder = folder;
    this.#context = context;
    // Spark may leave this process running when a run is aborted or a worker dies. The job's folder goes when it ends.
    this.#watch = setInterval(
      () => access(folder).catch((error) => this.#stop.abort(error)),
      WATCH_MS,
    ).unref();
  }

  async runList({ tasks }: TaskList): Promise<void> {
    const [folder, { signal }] = [this.#folder, this.#stop];
    this.#db ??= openTaskDatabase(this.#context, signal);
    const db = await this.#db;
    const done = new Set(await listFolder(folder));
    for (const task of tasks.filter(({ id }) => !done.has(outcomeName(id)))) {
      const running: Promise<unknown> =
        "procedure" in task
          ? procedureNamed(task.procedure).run(task.args, signal)
          : runTask(db, this.#context, task);
      // A query that fails would fail again, and its message may quote a value. So Spark is not told of it.
      const outcome: TaskOutcome = await running.then(
        (result) => ({ result }),
        (error: Error) => ({ error: { message: error.message, code: errorCode(error) } }),
      );
      signal.throwIfAborted();
      const draft = join(folder, `${randomUUID()}.tmp`);
      await writeFile(draft, JSON.stringify(outcome), { mode: 0o600 });
      await move(draft, join(folder, outcomeName(task.id)));
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#watch);
    await (await this.#db?.catch(() => null))?.close();
  }
}

/** Runs the tasks that one of Spark's input lines names, and returns the line to print. */
async function runLine(line: string, workers: Map<string, Worker>): Promise<string> {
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
  await remember(workers, folder, () => new Worker(folder, given.context)).runList(given);
  return "done";
}

/** Does what each of the input lines of a Spark task asks, and prints a line for each. */
export async function runSparkTask(
  lines: () => AsyncIterable<string>,
  print: (line: string) => void,
): Promise<void> {
  const workers = new Map<string, Worker>();
  try {
    for await (const line of lines()) print(await runLine(line, workers));
  } finally {
    await Promise.all([...workers.values()].map((worker) => worker.close()));
  }
}
