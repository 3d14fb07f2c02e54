import type { Environment } from "../../../../shared/model/project.ts";
import { localRunner } from "./local-runner.ts";
import { Partitions } from "./partitions.ts";
import type { TaskContext } from "./task.ts";

/** An environment's partitions, if it has any. Nothing is started until they are used. */
export function openPartitions(
  { partitions }: Environment,
  context: TaskContext,
  signal?: AbortSignal,
): Partitions | undefined {
  return partitions ? new Partitions(partitions, localRunner(context, signal)) : undefined;
}
