import { ProblemError } from "../../../shared/model/problem.ts";
import { toProblem } from "../../platform/problems.ts";
import { Flight } from "../../state/history/active-run.ts";
import type { Workspace } from "../../state/workspace.ts";
import { finishIfCommitted } from "../publish/publish.ts";
import { takeSnapshot } from "../snapshot.ts";
import { openEngine } from "../with-engine.ts";
import { conduct, ownRun, type RunHandle, type Voyage } from "./execute-run.ts";

const MAX_DEATHS = 3;

async function prepare(workspace: Workspace, flight: Flight): Promise<Voyage> {
  if (flight.deaths >= MAX_DEATHS) {
    throw new ProblemError({
      code: "died_too_often",
      message: `Run ${flight.id} has died ${MAX_DEATHS} times, so it is not resumed again. The CDM is as it was.`,
      remedy: "If memory ran out, lower WARREN_MEMORY or WARREN_THREADS. Then start a new run.",
    });
  }
  const snapshot = await takeSnapshot(workspace, flight.run.environment);
  const stop = new AbortController();
  return { ...(await openEngine(snapshot, { signal: stop.signal })), snapshot, flight, stop, resumed: true };
}

/** Takes over the orphaned run, in whichever environment. Null if there is none; refused if its owner lives. */
export async function resumeRun(workspace: Workspace): Promise<RunHandle | null> {
  const flight = Flight.adopt(workspace.history);
  if (!flight) return null;
  return ownRun(workspace, flight, async () => {
    if (await finishIfCommitted(workspace, flight)) return;
    if (flight.abortRequested) return flight.abort();
    const voyage = await prepare(workspace, flight).catch((error: unknown) => flight.fail(toProblem(error)));
    if (voyage) await conduct(voyage);
  });
}
