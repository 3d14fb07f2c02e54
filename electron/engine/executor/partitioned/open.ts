import type { Environment, Project } from "../../../../shared/model/project.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { localRunner } from "./local-runner.ts";
import { parseInPieces } from "./parse-pieces.ts";
import { Partitions } from "./partitions.ts";
import type { TaskContext, TaskRunner } from "./task.ts";

/** An environment's partitions, and the ways in which lower layers hand them work. */
export type Distribution = { partitions?: Partitions } & Pick<QueryContext, "copyInPieces" | "cluster">;

function distributionOver(count: number, runner: TaskRunner): Distribution {
  const partitions = new Partitions(count, runner);
  return { partitions, copyInPieces: (copy) => parseInPieces(partitions, copy) };
}

/** It is empty for an environment without partitions. Nothing is started until they are used. */
export async function openPartitions(
  project: Project,
  { name, partitions, spark }: Environment,
  context: TaskContext,
  signal?: AbortSignal,
): Promise<Distribution> {
  if (!partitions) return {};
  if (!spark) return distributionOver(partitions, localRunner(context, signal));
  const { SparkRunner } = await import("../spark/spark-runner.ts");
  const runner = new SparkRunner({
    settings: spark,
    name: `Warren: ${project.name} (${name})`,
    width: partitions,
    context,
    signal,
  });
  return { ...distributionOver(partitions, runner), cluster: runner.cluster };
}
