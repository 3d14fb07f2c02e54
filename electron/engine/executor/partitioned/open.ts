import type { Environment, Project } from "../../../../shared/model/project.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { localRunner } from "./local-runner.ts";
import { parseInPieces } from "./parse-pieces.ts";
import { Partitions } from "./partitions.ts";
import type { TaskContext } from "./task.ts";

/** An environment's partitions, if it has any. Nothing is started until they are used. */
export async function openPartitions(
  project: Project,
  { name, partitions, spark }: Environment,
  context: TaskContext,
  signal?: AbortSignal,
): Promise<Partitions | undefined> {
  if (!partitions) return undefined;
  if (!spark) return new Partitions(partitions, localRunner(context, signal));
  const { SparkRunner } = await import("../spark/spark-runner.ts");
  const options = {
    settings: spark,
    name: `Warren: ${project.name} (${name})`,
    width: partitions,
    context,
    signal,
  };
  return new Partitions(partitions, new SparkRunner(options));
}

export const copierFor = (partitions: Partitions | undefined): QueryContext["copyInPieces"] =>
  partitions && ((copy) => parseInPieces(partitions, copy));
