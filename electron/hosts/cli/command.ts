import { createInterface } from "node:readline/promises";
import { type Command, InvalidArgumentError } from "commander";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { expandHome, type Snapshot, takeSnapshot, withWorkspace } from "../../services/use-cases.ts";
import { paint, printable } from "./format.ts";

export type ProjectOptions = { project: string; env?: string; json?: boolean };

export const EXIT = { done: 0, failed: 1, invalid: 2, inFlight: 3 } as const;

/** Problems of the machine or the database, rather than of the project or the command. */
const FAILURES = /^(disk_full|file_in_use|read_only|out_of_memory|unexpected|declined|postgres_.*)$/;

export function exitStatusOf({ code }: Problem): number {
  if (code === "run_in_flight" || code === "run_orphaned") return EXIT.inFlight;
  return FAILURES.test(code) ? EXIT.failed : EXIT.invalid;
}

/** Adds a command that takes --project, --env and --json. */
export function projectCommand(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option("--project <dir>", "the project's folder", expandHome, ".")
    .option("--env <name>", "the environment (default: the first in warren.yaml)")
    .option("--json", "print one JSON value on stdout");
}

/** Reads an option that is a whole number, in digits, within limits. */
export function wholeNumber(least = 0, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Infinity ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

/** A message for the operator, on stderr. */
export function say(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** A command's result on stdout: `value` under --json, or else its text. */
export function print(options: { json?: boolean }, value: unknown, text: () => string): void {
  const output = options.json ? JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0) : text();
  if (output) process.stdout.write(`${output}\n`);
}

export function sayProblem(problem: Problem): void {
  const label = problem.warning ? paint("yellow", "warning:") : paint("red", "error:");
  say(`${label} ${printable(problem.message)}`);
  let lastRemedy = "";
  for (const { message, remedy } of problem.causes ?? []) {
    say(`  • ${printable(message)}`);
    if (remedy && remedy !== lastRemedy && remedy !== "Correct the file.")
      say(`    ${paint("dim", printable(remedy))}`);
    lastRemedy = remedy;
  }
  if (problem.remedy) say(paint("dim", printable(problem.remedy)));
}

export function withSnapshot(
  options: ProjectOptions,
  work: (snapshot: Snapshot) => Promise<void>,
): Promise<void> {
  return withWorkspace(options.project, async (workspace) =>
    work(await takeSnapshot(workspace, options.env)),
  );
}

const hasTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Whether the operator answers yes. Without a terminal the answer is no. */
export async function agrees(question: string): Promise<boolean> {
  if (!hasTerminal()) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^\s*y(es)?\s*$/i.test(answer);
}

/** Asks, and throws unless the answer is yes. Without a terminal there is nobody to ask. */
export async function confirm(question: string): Promise<void> {
  const remedy = "Nothing was changed.";
  if (!hasTerminal()) {
    throw new ProblemError({
      code: "needs_yes",
      message: "There is no terminal to ask on, so this needs --yes.",
      remedy,
    });
  }
  if (!(await agrees(question))) throw new ProblemError({ code: "declined", message: "Cancelled.", remedy });
}
