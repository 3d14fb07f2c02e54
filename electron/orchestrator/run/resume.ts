import { ProblemError } from "../../../shared/model/problem.ts";
import { toProblem } from "../../platform/problems.ts";
import { ActiveRun } from "../../state/history/active-run.ts";
import type { Workspace } from "../../state/workspace.ts";
import { takeSnapshot } from "../cascade/snapshot.ts";
import { withOverrides } from "../overrides.ts";
import { finishIfCommitted } from "../publish/publish.ts";
import { openEngine } from "../with-engine.ts";
import { executeRun, ownRun, type RunContext, type RunHandle } from "./execute-run.ts";
import type { PublishGate } from "./staged-cdm.ts";

const MAX_DEATHS = 3;

async function prepare(workspace: Workspace, activeRun: ActiveRun, gate?: PublishGate): Promise<RunContext> {
  if (activeRun.deaths >= MAX_DEATHS) {
    throw new ProblemError({
      code: "died_too_often",
      message: `Run ${activeRun.id} has died ${MAX_DEATHS} times, so it is not resumed again. The CDM is as it was.`,
      remedy: "If memory ran out, lower WARREN_MEMORY or WARREN_THREADS. Then start a new run.",
    });
  }
  const { environment, options } = activeRun.run;
  const snapshot = withOverrides(await takeSnapshot(workspace, environment), options);
  const stop = new AbortController();
  return {
    ...(await openEngine(snapshot, { signal: stop.signal, forRun: true, fresh: options.fresh })),
    snapshot,
    activeRun,
    stop,
    resumed: true,
    gate,
  };
}

/** Takes over the orphaned run, in whichever environment. Null if there is none; refused if its owner lives. */
export async function resumeRun(workspace: Workspace, gate?: PublishGate): Promise<RunHandle | null> {
  const activeRun = ActiveRun.adopt(workspace.history);
  if (!activeRun) return null;
  return ownRun(workspace, activeRun, async () => {
    if (await finishIfCommitted(workspace, activeRun)) return;
    if (activeRun.abortRequested) {
      activeRun.abort();
      return;
    }
    const runContext = await prepare(workspace, activeRun, gate).catch((error: unknown) =>
      activeRun.fail(toProblem(error)),
    );
    return runContext ? executeRun(runContext) : undefined;
  });
}
