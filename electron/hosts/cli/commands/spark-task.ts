import { createInterface } from "node:readline";
import type { Command } from "commander";
import { runSparkTask } from "../../../services/use-cases.ts";

// Lines that come before anything reads them are lost, so the reader is made only when it is needed.
const runLines = (): Promise<void> =>
  runSparkTask(
    () => createInterface(process.stdin),
    (line) => process.stdout.write(`${line}\n`),
  );

/** Spark's executors call this, and people have no use for it. */
export function register(program: Command): void {
  program.command("spark-task", { hidden: true }).action(runLines);
}
