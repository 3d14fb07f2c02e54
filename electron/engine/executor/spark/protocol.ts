// What Warren and its copies on Spark's executors tell each other. Queries and results travel as files in the run's
// scratch folder, so Spark and its logs see nothing but that folder's path.
import { join } from "node:path";
import manifest from "../../../../package.json" with { type: "json" };
import { ENGINE_VERSION } from "../../../inputs/input-resolver.ts";
import type { Task, TaskContext } from "../partitioned/task.ts";

export const VERSION = `${manifest.version} (engine ${ENGINE_VERSION})`;

/** One Spark job. Each of its input lines has this, and the number of a list of Warren's tasks. */
export type JobHeader = { version: string; folder: string };

/** A query, or a call of a procedure by its name. */
export type SparkTask = Task | { procedure: string; args: unknown };

export type TaskList = { context: TaskContext; tasks: (SparkTask & { id: number })[] };

export type TaskOutcome = { result: unknown } | { error: { message: string; code?: string } };

/** Why an executor ran nothing. It is printed, since the executor may be unable to write a file. */
export type Refusal = { host: string } & ({ version: string } | { path: string; code: string });

export const REFUSED = "warren-refused:";

export const listPath = (folder: string, list: number): string => join(folder, `tasks-${list}.json`);
export const outcomeName = (id: number): string => `outcome-${id}.json`;

/** As one word, which passes through SQL and Spark's lines of text unchanged. */
export const encode = (value: JobHeader | Refusal): string =>
  Buffer.from(JSON.stringify(value)).toString("hex");
export const decode = <T>(word: string): T => JSON.parse(Buffer.from(word, "hex").toString());
