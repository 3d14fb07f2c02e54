import type { RestorePlan, RunDefaults } from "../../../shared/contract/run.ts";
import type { CascadePlan } from "../../../shared/model/plan.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Run, RunOptions } from "../../../shared/model/run.ts";
import { planRerun as plan } from "../../orchestrator/cascade/rerun-plan.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { paramNames } from "../../orchestrator/overrides.ts";
import { resumeRun as resume } from "../../orchestrator/run/resume.ts";
import type { PublishGate } from "../../orchestrator/run/staged-cdm.ts";
import * as start from "../../orchestrator/run/start.ts";
import { digestOf } from "../../platform/digest.ts";
import { refuseIfInFlight, requestAbort } from "../../state/history/active-run.ts";
import type { Workspace } from "../../state/workspace.ts";
import { RECENT_MS, refreshSources } from "./source-databases.ts";

/** A run that this process is carrying out. `read` gives its present state. */
export type StartedRun = start.RunHandle & { read(): Run; abort(): void };

function started({ history }: Workspace, handle: start.RunHandle): StartedRun {
  return {
    ...handle,
    read: () => history.run(handle.id) as Run,
    abort: () => requestAbort(history, handle.id),
  };
}

const gate: PublishGate = async (staged) =>
  (await import("../../features/quality/publish-gate.ts")).requireChecksPass(staged);

/** What the app's dialog for a run's options starts from. */
export function readRunDefaults(snapshot: Snapshot): RunDefaults {
  const { source, params } = snapshot.declared;
  return { source, params: paramNames(snapshot).map((name) => ({ name, value: params[name] ?? null })) };
}

export const refuseIfRunning = ({ history }: Workspace): void => refuseIfInFlight(history);

export async function startFullRun(snapshot: Snapshot, options?: start.StartOptions): Promise<StartedRun> {
  await refreshSources(snapshot);
  return started(snapshot.workspace, await start.startFullRun(snapshot, { ...options, gate }));
}

export async function planRerun(
  snapshot: Snapshot,
  target: string | null,
  options?: RunOptions,
): Promise<CascadePlan> {
  await refreshSources(snapshot);
  return plan(snapshot, target, options);
}

/** `token` is that of the plan that the operator confirmed, or null if none was shown. */
export async function startRerun(
  snapshot: Snapshot,
  target: string | null,
  token: string | null,
  options?: start.StartOptions,
): Promise<StartedRun> {
  // A plan that was shown has just read the databases, and the run takes the rows that it was made from.
  await refreshSources(snapshot, token === null ? 0 : RECENT_MS);
  return started(snapshot.workspace, await start.startCascade(snapshot, target, token, { ...options, gate }));
}

export async function planRestore(snapshot: Snapshot): Promise<RestorePlan> {
  await start.requireRestorable(snapshot);
  const { workspace, publication, previous, manifest, backend, environment } = snapshot;
  const described = (id = 0): RestorePlan["restored"] => ({ id, run: workspace.history.run(id) });
  return {
    restored: described(previous?.runId),
    replaced: described(manifest?.runId),
    destination: backend.destination,
    token: digestOf([environment.name, backend.location, publication?.runId]),
  };
}

export async function startRestore(
  snapshot: Snapshot,
  token: string,
  options?: start.StartOptions,
): Promise<StartedRun> {
  if ((await planRestore(snapshot)).token !== token) {
    throw new ProblemError({
      code: "plan_changed",
      message: "The CDM changed after this restore was shown, so nothing was restored.",
      remedy: "Look at what would be put back now, and confirm again.",
    });
  }
  return started(snapshot.workspace, await start.startRestore(snapshot, options));
}

/** Takes over the orphaned run, if there is one. */
export async function resumeRun(workspace: Workspace): Promise<StartedRun | null> {
  const handle = await resume(workspace, gate);
  return handle && started(workspace, handle);
}
