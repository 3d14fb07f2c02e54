import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { ProblemError } from "../../../../shared/model/problem.ts";
import type { SparkSettings } from "../../../../shared/model/project.ts";
import { allEnded } from "../../../platform/concurrency.ts";
import { listFolder, makePrivateFolder, remove } from "../../../platform/files.ts";
import { rowsInAFile } from "../../../platform/piece-size.ts";
import type { Calls, Cluster } from "../../../platform/procedures.ts";
import type { Task, TaskContext, TaskResult, TaskRunner } from "../partitioned/task.ts";
import { executorRefused, sparkFailed } from "./problems.ts";
import {
  decode,
  encode,
  listPath,
  outcomeName,
  REFUSED,
  type Refusal,
  type SparkTask,
  type TaskList,
  type TaskOutcome,
  VERSION,
} from "./protocol.ts";
import { SparkSession } from "./session.ts";

/** How long a job waits for more tasks to join it, and how often it looks for finished ones. */
const [GATHER_MS, POLL_MS] = [20, 100];

/** Files are worth a task from 8 MB, or from as much less as WARREN_FILE_ROWS is lowered. */
const BYTES_WORTH_A_ROW = 16;

type Waiting = PromiseWithResolvers<unknown> & { task: SparkTask };

export type SparkOptions = {
  settings: SparkSettings;
  /** The application's name on the cluster. */
  name: string;
  /** The most lists that a job's tasks are dealt into. */
  width: number;
  context: TaskContext;
  signal?: AbortSignal;
};

/** How an executor's shell starts Warren. By default it is installed where it is on this machine. */
function warrenCommand(): string {
  const quoted = (word = ""): string => `'${word.replaceAll("'", "'\\''")}'`;
  const here = process.versions.electron
    ? "warren"
    : `${quoted(process.execPath)} ${quoted(process.argv[1])}`;
  return process.env.WARREN_SPARK_COMMAND || here;
}

/** Runs tasks on Spark, which places them and retries those that are lost. All that are waiting go in one job. */
export class SparkRunner implements TaskRunner {
  readonly #options: SparkOptions;
  readonly #waiting: Waiting[] = [];
  #session: Promise<SparkSession> | undefined;
  #working: Promise<void> | undefined;
  #jobs = 0;
  #closed = false;

  constructor(options: SparkOptions) {
    this.#options = options;
    options.signal?.addEventListener("abort", () => void this.close(), { once: true });
  }

  /** A job that does nothing still shows whether the executors have Warren and the folder. */
  async start(): Promise<void> {
    await allEnded(Array.from({ length: this.#options.width }, () => this.run({ sql: "SELECT 1" })));
  }

  run(task: Task): Promise<TaskResult> {
    return this.#send(task) as Promise<TaskResult>;
  }

  /** A call that fails is left to this process, which then reports it as it would without Spark. */
  readonly cluster: Cluster = async <Args, Result>({ procedure, each, bytes }: Calls<Args, Result>) => {
    if (bytes < rowsInAFile() * BYTES_WORTH_A_ROW) return null;
    const results = each.map((args) => this.#send({ procedure: procedure.name, args }) as Promise<Result>);
    return allEnded(results).catch((error) => (error instanceof ProblemError ? Promise.reject(error) : null));
  };

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#session?.catch(() => null))?.close();
    await this.#working;
  }

  #send(task: SparkTask): Promise<unknown> {
    const waiting = { task, ...Promise.withResolvers<unknown>() };
    this.#waiting.push(waiting);
    this.#working ??= this.#work();
    return waiting.promise;
  }

  async #work(): Promise<void> {
    do {
      await pause(GATHER_MS);
      const batch = this.#waiting.splice(0);
      // A task that has its result already ignores this.
      await this.#runJob(batch).catch((error) => {
        for (const { reject } of batch) reject(this.#options.signal?.reason ?? error);
      });
    } while (this.#waiting.length > 0);
    this.#working = undefined;
  }

  async #runJob(batch: Waiting[]): Promise<void> {
    const { settings, name, width, context } = this.#options;
    if (this.#closed) throw new Error("The Spark session is closed");
    this.#session ??= SparkSession.start(settings, name, context.scratchFolder);
    const session = await this.#session;
    const folder = await makePrivateFolder(join(context.scratchFolder, `job-${++this.#jobs}`));
    const lists = Math.min(width, batch.length);
    // The tasks of one stage are queued together, so dealing them out in turn gives each list a like share.
    const dealt = Map.groupBy(
      batch.map(({ task }, id) => ({ ...task, id })),
      ({ id }) => id % lists,
    );
    for (const [list, tasks] of dealt)
      await writeFile(listPath(folder, list), JSON.stringify({ context, tasks } satisfies TaskList));

    const command = warrenCommand();
    const script = `${command} spark-task`.replace(/[\\']/g, "\\$&");
    const header = encode({ version: VERSION, folder });
    // Spark makes a task for each core, and starts Warren once for all the lists that a task gets.
    const job = session.run(
      `SELECT TRANSFORM(concat('${header} ', id)) USING '${script}' AS (line) FROM range(${lists})`,
    );
    const open = new Map(batch.map((waiting, id) => [outcomeName(id), waiting]));
    for (let ended = false; !ended; ) {
      ended = await Promise.race([job.then(() => true), pause(POLL_MS, false)]);
      await settleFinished(folder, open);
    }
    await remove(folder);
    if (open.size === 0) return;
    const { lines, log } = await job;
    const refusal = lines.find((line) => line.includes(REFUSED))?.split(REFUSED)[1];
    throw refusal ? executorRefused(decode<Refusal>(refusal)) : sparkFailed(log, command);
  }
}

/** Takes the first outcome of each task that has one. Any attempt's will do, since each has written its own file. */
async function settleFinished(folder: string, open: Map<string, Waiting>): Promise<void> {
  for (const name of await listFolder(folder)) {
    const waiting = open.get(name);
    if (!waiting) continue;
    const outcome: TaskOutcome = JSON.parse(await readFile(join(folder, name), "utf8"));
    open.delete(name);
    if ("result" in outcome) waiting.resolve(outcome.result);
    else waiting.reject(Object.assign(new Error(), outcome.error));
  }
}
