import type { CascadePlan } from "../../../shared/model/plan.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import type { RunOptions, Trigger } from "../../../shared/model/run.ts";
import { requireSameSecret } from "../../inputs/privacy/secret.ts";
import { forgetCaches } from "../../state/cleanup.ts";
import { ActiveRun, refuseIfInFlight } from "../../state/history/active-run.ts";
import { randomName } from "../../state/ids/register.ts";
import { generalProblems, mapStepsOf, planRerun, refusalFor } from "../cascade/rerun-plan.ts";
import { refuseRestoreAcrossPolicies } from "../cascade/same-policy.ts";
import { heldOutputs, type Snapshot } from "../cascade/snapshot.ts";
import { lostSteps } from "../cascade/staleness.ts";
import { droppedOverrideWarnings, requireKnownParams, withOverrides } from "../overrides.ts";
import { openEngine } from "../with-engine.ts";
import { executeRun, ownRun, type RunHandle } from "./execute-run.ts";
import { recordInputs } from "./input-watch.ts";
import { requireCurrentRegister } from "./register.ts";
import { unchangedSteps } from "./reuse.ts";
import type { PublishGate } from "./staged-cdm.ts";
import { findWarnings, validateSteps } from "./validate.ts";

export type { RunHandle };

export type StartOptions = RunOptions & {
  /** When the operator asked, if that was before this call. */
  requestedAt?: Date;
  gate?: PublishGate;
};

async function start(
  snapshot: Snapshot,
  trigger: Trigger,
  plan: CascadePlan | null,
  { requestedAt = new Date(), gate, only, withUpstream, acceptShrink, fresh }: StartOptions,
  knownWarnings: Problem[] = [],
): Promise<RunHandle> {
  const { workspace, environment, graph, manifest } = snapshot;
  refuseIfInFlight(workspace.history);
  if (trigger !== "restore") requireSameSecret(environment.privacy, manifest?.outputs ?? []);
  const stepIds =
    trigger === "restore" ? [] : [PRE_AUTOMATION, ...graph.order.map(({ id }) => id), POST_AUTOMATION];
  const mayRun = plan ? [...plan.steps, ...plan.mayFollow] : stepIds;
  // The run starts from the published outputs, less those of its members. That is what wipes their tables.
  const held = plan ? [...heldOutputs(snapshot).map(({ shape }) => shape.id), POST_AUTOMATION] : [];
  const kept = held.filter((id) => !plan?.steps.includes(id));

  if (fresh) await forgetCaches(workspace);
  const stop = new AbortController();
  const [inputs, opened] = [
    await recordInputs(snapshot, mayRun),
    await openEngine(snapshot, { signal: stop.signal, fresh, forRun: trigger !== "restore" }),
  ];
  try {
    const warnings = [...knownWarnings];
    if (trigger !== "restore") {
      // Prefetch the sources during validation, and ignore errors: the step that needs a source reports them.
      const unchanged = await unchangedSteps(snapshot, inputs.files);
      const certain = (plan?.steps ?? mayRun).filter((id) => !unchanged.has(id));
      const { sources } = snapshot.resolver.dependenciesOf(
        mapStepsOf(snapshot, certain).flatMap(({ maps }) => maps),
      );
      for (const source of sources) opened.engine.sources.load(source).catch(() => {});
      const problems = [
        ...generalProblems(snapshot),
        ...(await validateSteps(snapshot, opened.engine, mapStepsOf(snapshot, mayRun), unchanged)),
      ];
      if (problems.length > 0) throw refusalFor(snapshot, problems);
      const found = await findWarnings(snapshot, opened.engine, mapStepsOf(snapshot, mayRun));
      warnings.push(...found.map((problem) => ({ ...problem, warning: true })));
    }
    await snapshot.backend.preflight(manifest);
    if (trigger !== "restore") await requireCurrentRegister(snapshot);
    const activeRun = ActiveRun.begin(workspace.history, {
      environment: environment.name,
      trigger,
      plan,
      options:
        trigger === "restore" ? {} : { ...snapshot.overrides, only, withUpstream, acceptShrink, fresh },
      restoredRunId: trigger === "restore" ? (snapshot.previous?.runId ?? null) : null,
      warnings,
      stepIds,
      startState: { kept, ...inputs, salt: randomName() },
      publishedBy: snapshot.publication?.runId ?? null,
      requestedAt,
    });
    return ownRun(workspace, activeRun, () =>
      executeRun({ ...opened, snapshot, activeRun, stop, resumed: false, gate }),
    );
  } catch (error) {
    stop.abort(error);
    await opened.close();
    throw error;
  }
}

/** Resolves once the run is validated and recorded. */
export async function startFullRun(published: Snapshot, options: StartOptions = {}): Promise<RunHandle> {
  requireKnownParams(published, options);
  const snapshot = withOverrides(published, options);
  return start(
    snapshot,
    "full",
    null,
    options,
    droppedOverrideWarnings(published.overrides, options, snapshot),
  );
}

/** Starts what `planRerun` plans. `token` is that of the plan that the operator confirmed, or null if none was shown. */
export async function startCascade(
  snapshot: Snapshot,
  target: string | null,
  token: string | null,
  options: StartOptions = {},
): Promise<RunHandle> {
  refuseIfInFlight(snapshot.workspace.history);
  const plan = await planRerun(snapshot, target, options);
  if (token !== null && token !== plan.token) {
    throw new ProblemError({
      code: "plan_changed",
      message: "The project changed after this plan was shown, so nothing was wiped or started.",
      remedy: "Look at the new plan, and confirm again.",
    });
  }
  if (plan.refusal) throw new ProblemError(plan.refusal);
  return start(
    withOverrides(snapshot, plan.overrides),
    plan.only ? "partial" : "rerun_cascade",
    plan,
    options,
  );
}

/** Refuses unless there is a whole manifest to put back. */
export async function requireRestorable(snapshot: Snapshot): Promise<void> {
  refuseIfInFlight(snapshot.workspace.history);
  const { previous } = snapshot;
  const [lost] = await lostSteps(snapshot, previous?.outputs ?? []);
  if (previous && !lost) return refuseRestoreAcrossPolicies(snapshot);
  throw new ProblemError({
    code: "nothing_to_restore",
    message: lost
      ? `The earlier rows of ${lost} were deleted from data/store.`
      : "No publish has replaced an earlier CDM, so there is nothing to restore.",
    remedy: "The CDM is as it was.",
  });
}

/** A restore is a publish too, so restoring again undoes it. */
export async function startRestore(snapshot: Snapshot, options: StartOptions = {}): Promise<RunHandle> {
  await requireRestorable(snapshot);
  return start(snapshot, "restore", null, options);
}
