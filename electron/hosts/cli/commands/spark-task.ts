import { createInterface } from "node:readline";
import type { Command } from "commander";
import { runSparkTask } from "../../../services/use-cases.ts";

async function runLines(): Promise<void> {
  for await (const line of createInterface(process.stdin))
    process.stdout.write(`${await runSparkTask(line)}\n`);
}

/** Spark's executors call this, and people have no use for it. */
export function register(program: Command): void {
  program.command("spark-task", { hidden: true }).action(runLines);
}
