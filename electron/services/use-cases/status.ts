import { POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import type { Run, Status, StepRun, StepStatus } from "../../../shared/model/run.ts";
import { specDrift } from "../../features/rabbit-in-a-hat/drift.ts";
import { cascadeOf, possibleFollowers } from "../../orchestrator/cascade/cascade.ts";
import { edgesOf } from "../../orchestrator/cascade/graph.ts";
import { readySteps } from "../../orchestrator/cascade/members.ts";
import { problemsOf, type Snapshot, takeSnapshot } from "../../orchestrator/cascade/snapshot.ts";
import { failedAttempt, staleReasons } from "../../orchestrator/cascade/staleness.ts";
import { outputOf, rowCount } from "../../state/store/output.ts";
import { RECENT_MS, refreshSources } from "./source-databases.ts";

type Effective = Pick<StepStatus, "state" | "staged" | "runId" | "stepRun" | "heldRunId">;

/** Whether the inputs that a step failed on are again those that the CDM was built from. */
function isPutRight({ shapes }: Snapshot, { id, problem }: StepRun, stale: Map<string, string[]>): boolean {
  if (problem?.file === undefined || stale.has(id)) return false;
  if (problem.ownInputsChanged) return true;
  // Otherwise it failed on what an earlier step gave it, so those must be current too.
  if (id === POST_AUTOMATION) return stale.size === 0;
  return !possibleFollowers([], [...stale.keys()], shapes).some((shape) => shape.id === id);
}

/** What the CDM holds for a step, unless it is running or has failed since. */
function effectiveState(
  snapshot: Snapshot,
  id: string,
  active: Run | null,
  stale: Map<string, string[]>,
): Effective {
  const { workspace, environment, publication } = snapshot;
  const { history } = workspace;
  const manifest = publication?.manifest ?? null;
  const heldRunId = (id === PRE_AUTOMATION ? manifest?.fullRunId : outputOf(manifest, id)?.runId) ?? null;
  const live =
    active?.environment === environment.name ? active.steps.find((step) => step.id === id) : undefined;
  if (active && live && live.status !== "skipped") {
    const staged = live.status === "succeeded";
    return { state: staged ? "running" : live.status, staged, runId: active.id, stepRun: live, heldRunId };
  }
  const failed = failedAttempt(snapshot, id);
  if (failed && (heldRunId === null || !isPutRight(snapshot, failed, stale))) {
    return { state: failed.status, staged: false, runId: failed.runId, stepRun: failed, heldRunId };
  }
  const stepRun = heldRunId === null ? null : history.stepRun(heldRunId, id);
  return {
    state: heldRunId === null ? "never_run" : "succeeded",
    staged: false,
    runId: heldRunId,
    stepRun,
    heldRunId,
  };
}

export async function readStatus(snapshot: Snapshot): Promise<Status> {
  const { workspace, environment, project, graph, manifest, resolver } = snapshot;
  await refreshSources(snapshot, RECENT_MS);
  const [stale, drift] = await Promise.all([
    staleReasons(snapshot),
    specDrift(workspace.folder, workspace.digests),
  ]);
  // A run may have been published while the files were being looked at.
  const publication = workspace.history.publication(environment.name);
  if (publication?.runId !== snapshot.publication?.runId) {
    return readStatus(await takeSnapshot(workspace, environment.name));
  }

  const activeRun = workspace.history.activeRun();
  const ready = readySteps(snapshot);
  const missingSteps = manifest
    ? graph.order.map(({ id }) => id).filter((id) => !outputOf(manifest, id))
    : [];
  const cascades = new Map<string, string[]>();
  for (const { id } of graph.order) {
    if (cascades.has(id)) continue;
    const members = cascadeOf([id], snapshot.shapes).map((member) => member.id);
    for (const member of members) cascades.set(member, members);
  }
  const steps = [PRE_AUTOMATION, ...graph.order.map(({ id }) => id), POST_AUTOMATION].map(
    (id): StepStatus => {
      const step = snapshot.steps.get(id);
      const output = outputOf(manifest, id);
      const drafted = step ? [id, ...resolver.dependenciesOf(step.maps).views.map((view) => view.id)] : [];
      const writes = graph.order.find((shape) => shape.id === id)?.writes ?? output?.shape.writes ?? [];
      return {
        id,
        kind: step ? "etl_map" : id === PRE_AUTOMATION ? "pre_automation" : "post_automation",
        file: step?.file ?? null,
        description: step?.description ?? null,
        ...effectiveState(snapshot, id, activeRun, stale),
        stale: [...new Set([...(stale.get(id) ?? []), ...drafted.flatMap((name) => drift.get(name) ?? [])])],
        tables: writes.map((name) => ({
          name,
          rows: output ? rowCount(output.parts.filter(({ table }) => table === name)) : null,
        })),
        ready: ready.includes(id),
        cascade: cascades.get(id) ?? [],
      };
    },
  );

  const owned =
    project.problems.length > 0 ? project.steps.flatMap((step) => problemsOf(snapshot, step)) : [];
  const unread = project.problems.filter(({ file }) => !owned.some((problem) => problem.file === file));
  return {
    environment: environment.name,
    latestRun: workspace.history.runs({ environment: environment.name, limit: 1 })[0] ?? null,
    activeRun,
    steps,
    edges: edgesOf(graph),
    problems: [
      ...owned,
      ...unread.map((problem) => ({ ...problem, warning: true })),
      ...snapshot.backend.warnings(),
    ],
    publishedRunId: manifest?.runId ?? null,
    restorableRunId: snapshot.previous?.runId ?? null,
    partial: missingSteps.length > 0,
    missingSteps,
    overrides: snapshot.overrides,
  };
}
