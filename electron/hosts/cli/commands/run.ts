import type { Command } from "commander";
import type { Problem } from "../../../../shared/model/problem.ts";
import {
  abortRun,
  planRestore,
  resumeRun,
  startFullRun,
  startRerun,
  startRestore,
  validateProject,
  withWorkspace,
} from "../../../services/use-cases.ts";
import {
  confirm,
  EXIT,
  type ProjectOptions,
  print,
  projectCommand,
  say,
  sayProblem,
  withSnapshot,
} from "../command.ts";
import { followRun, typedAt } from "../follow-run.ts";
import { runTitle } from "../format.ts";
import { type RunFlags, runOptionsOf, withOverrideFlags, withRunFlags } from "../run-options.ts";

function showProblems(options: ProjectOptions, problems: Problem[]): void {
  const [errors, warnings] = [
    problems.filter(({ warning }) => !warning),
    problems.filter(({ warning }) => warning),
  ];
  for (const problem of [...errors, ...warnings]) sayProblem(problem);
  const verdict =
    errors.length === 0 ? "The project is valid" : `The project has ${errors.length} problem(s)`;
  print(
    options,
    { valid: errors.length === 0, errors, warnings },
    () => `${verdict}${warnings.length > 0 ? `, with ${warnings.length} warning(s)` : ""}.`,
  );
  if (errors.length > 0) process.exitCode = EXIT.invalid;
}

function run(options: ProjectOptions & RunFlags): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const asked = { ...runOptionsOf(options), requestedAt: typedAt() };
    const handle = await (asked.only
      ? startRerun(snapshot, null, null, asked)
      : startFullRun(snapshot, asked));
    await followRun(options, handle, snapshot.backend.destination);
  });
}

function resume(options: ProjectOptions): Promise<void> {
  return withWorkspace(options.project, async (workspace) => {
    const handle = await resumeRun(workspace);
    if (handle) return followRun(options, handle);
    say("There is no orphaned run to resume.");
    print(options, null, () => "");
  });
}

function abort(options: ProjectOptions): Promise<void> {
  return withWorkspace(options.project, async (workspace) => {
    const ended = await abortRun(workspace);
    const outcomes: Record<string, string> = {
      aborted: "was aborted. The published CDM is as it was",
      succeeded: "had already committed, and was published",
      running: "has been asked to abort, but has not stopped yet",
    };
    say(
      ended
        ? `${runTitle(ended)} ${outcomes[ended.status] ?? "had already failed"}.`
        : "There is no run to abort.",
    );
    print(options, ended, () => "");
  });
}

function restore(options: ProjectOptions & { yes?: boolean }): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const { restored, replaced, destination, token } = await planRestore(snapshot);
    say(
      `Will put back the CDM of run ${restored.id} in place of that of run ${replaced.id}, in ${destination}`,
    );
    if (!options.yes) await confirm("Restore?");
    // Of two restores typed together, the second would undo the first.
    const handle = await startRestore(snapshot, token, options.yes ? { requestedAt: typedAt() } : {});
    await followRun(options, handle, destination);
  });
}

export function register(program: Command): void {
  withOverrideFlags(
    projectCommand(
      program,
      "validate",
      "check the steps against the CDM, the sources' headers and the vocabulary",
    ),
  ).action((options: ProjectOptions & RunFlags) =>
    withSnapshot(options, async (snapshot) =>
      showProblems(options, await validateProject(snapshot, runOptionsOf(options))),
    ),
  );
  withRunFlags(projectCommand(program, "run", "run the whole pipeline, and publish the CDM all or nothing"))
    .option("--only <steps...>", "run only these steps, and those that they need")
    .option("--fresh", "reuse nothing: read every source, and compute and write every table again")
    .action(run);
  projectCommand(program, "resume", "finish a run whose process died").action(resume);
  projectCommand(program, "abort", "stop the run in flight, or end an orphaned one").action(abort);
  projectCommand(program, "restore", "put back the CDM that the last publish replaced")
    .option("-y, --yes", "do not ask first")
    .action(restore);
}
