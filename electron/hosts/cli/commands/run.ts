import type { Command } from "commander";
import {
  confirm,
  EXIT,
  type ProjectOptions,
  print,
  projectCommand,
  say,
  sayProblem,
  withSnapshot,
  withWorkspace,
} from "../command.ts";
import { runTitle } from "../format.ts";

/** When the operator typed the command, which is before any of this was loaded. */
export const startedAt = (): Date =>
  new Date(Number(process.env.WARREN_LAUNCHED_AT) || performance.timeOrigin);

export const loadRunner = async () => ({
  ...(await import("../../../orchestrator/run/start.ts")),
  ...(await import("../follow-run.ts")),
});

async function validate(options: ProjectOptions): Promise<void> {
  const { validateProject } = await import("../../../services/use-cases/validate.ts");
  const problems = await withSnapshot(options, validateProject);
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

function run(options: ProjectOptions): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const { startFullRun, followRun } = await loadRunner();
    const handle = await startFullRun(snapshot, { requestedAt: startedAt() });
    await followRun(options, snapshot.workspace, handle, snapshot.backend.destination);
  });
}

function resume(options: ProjectOptions): Promise<void> {
  return withWorkspace(options, async (workspace) => {
    // Both are loaded first, so that Ctrl-C is heard from the moment the run is taken over.
    const [{ resumeRun }, { followRun }] = await Promise.all([
      import("../../../orchestrator/run/resume.ts"),
      import("../follow-run.ts"),
    ]);
    const handle = await resumeRun(workspace);
    if (handle) return followRun(options, workspace, handle);
    say("There is no orphaned run to resume.");
    print(options, null, () => "");
  });
}

function abort(options: ProjectOptions): Promise<void> {
  return withWorkspace(options, async (workspace) => {
    const ended = await (await import("../../../orchestrator/run/abort.ts")).abortRun(workspace);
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
    const { requireRestorable, startRestore, followRun } = await loadRunner();
    const { manifest, previous, backend } = snapshot;
    await requireRestorable(snapshot);
    say(
      `Will put back the CDM of run ${previous?.runId} in place of that of run ${manifest?.runId}, in ${backend.destination}`,
    );
    if (!options.yes) await confirm("Restore?");
    // Of two restores typed together, the second would undo the first.
    const handle = await startRestore(snapshot, options.yes ? { requestedAt: startedAt() } : {});
    await followRun(options, snapshot.workspace, handle, backend.destination);
  });
}

export function register(program: Command): void {
  projectCommand(
    program,
    "validate",
    "check the steps against the CDM, the sources' headers and the vocabulary",
  ).action(validate);
  projectCommand(program, "run", "run the whole pipeline, and publish the CDM all or nothing").action(run);
  projectCommand(program, "resume", "finish a run whose process died").action(resume);
  projectCommand(program, "abort", "stop the run in flight, or end an orphaned one").action(abort);
  projectCommand(program, "restore", "put back the CDM that the last publish replaced")
    .option("-y, --yes", "do not ask first")
    .action(restore);
}
