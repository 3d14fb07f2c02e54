import { setTimeout as sleep } from "node:timers/promises";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Run } from "../../../shared/model/run.ts";
import { requestAbort } from "../../state/history/active-run.ts";
import type { Workspace } from "../../state/workspace.ts";
import { resumeRun } from "./resume.ts";

const PATIENCE_MS = 30_000;

/** Aborts the active run, whoever owns it, and gives it as it ended. One that has committed is published all the same. */
export async function abortRun(workspace: Workspace): Promise<Run | null> {
  const { history } = workspace;
  const id = history.activeRun()?.id;
  if (id === undefined) return null;
  requestAbort(history, id);
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    const run = history.run(id) as Run;
    if (run.status !== "running" || Date.now() > deadline) return run;
    if (!run.orphaned) continue;
    // Whoever takes it over sees the request, and ends it.
    const handle = await resumeRun(workspace).catch((error: unknown) => {
      if (error instanceof ProblemError && error.problem.code === "run_in_flight") return null;
      throw error;
    });
    await handle?.done;
  }
}
