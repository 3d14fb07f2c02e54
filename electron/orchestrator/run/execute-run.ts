import { join } from "node:path";
import { resolveCdm } from "../../../shared/model/cdm-definition.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { POST_AUTOMATION } from "../../../shared/model/project.ts";
import type { Run } from "../../../shared/model/run.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { checkExclusions } from "../../engine/executor/privacy/excluded-people.ts";
import { requireSameSecret } from "../../inputs/privacy/secret.ts";
import { remove } from "../../platform/files.ts";
import { toProblem } from "../../platform/problems.ts";
import type { ActiveRun } from "../../state/history/active-run.ts";
import type { Journal } from "../../state/history/journal.ts";
import { countTotals } from "../../state/store/totals.ts";
import type { Workspace } from "../../state/workspace.ts";
import { refuseRestoreAcrossPolicies } from "../cascade/same-policy.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { cleanUpAfter, type RunTrace } from "../publish/clean-up.ts";
import { publish, replacedFolder, stagingFolder } from "../publish/publish.ts";
import { ABORTED, watchAbort } from "../publish/watch-abort.ts";
import type { OpenEngine } from "../with-engine.ts";
import { Dispatcher } from "./dispatch.ts";
import { InputWatch } from "./input-watch.ts";
import { explainFailure } from "./likely-cause.ts";
import { findMovedPeople } from "./moved-people.ts";
import { findUnusedImport, openRegister, stageRegister } from "./register.ts";
import { findShrink } from "./shrink.ts";
import { type PublishGate, stagedSnapshot } from "./staged-cdm.ts";
import { Stager } from "./stager.ts";

/** `done` gives the run however it ended. It rejects only if even that could not be recorded. */
export type RunHandle = { id: number; done: Promise<Run> };

export type RunContext = OpenEngine & {
  snapshot: Snapshot;
  activeRun: ActiveRun;
  stop: AbortController;
  resumed: boolean;
  gate: PublishGate | undefined;
};

/** A scratch folder that cannot be removed is cleared later, and must not change how the run ends. */
const closeQuietly = (runContext: RunContext): Promise<void> => runContext.close().catch(() => {});

async function stageSteps({
  snapshot,
  engine,
  activeRun,
  stop,
  resumed,
  gate,
}: RunContext): Promise<Journal> {
  const { plan } = activeRun;
  const inputs = new InputWatch(snapshot, activeRun);
  // The process that resumes a run may have another secret than the one that began it.
  requireSameSecret(snapshot.environment.privacy, [
    ...(snapshot.manifest?.outputs ?? []),
    ...activeRun.outputs,
  ]);
  if (resumed)
    await inputs.requireSameAsAtStart(
      plan ? [...plan.steps, ...plan.mayFollow] : [...snapshot.steps.keys(), POST_AUTOMATION],
    );
  // A run of named steps leaves the other steps' files alone, even those that were edited by hand.
  const repairs = (owners: string[], ran: Set<string>): boolean =>
    !(plan?.target || plan?.only) || owners.some((owner) => ran.has(owner));
  const register = await openRegister(snapshot, activeRun.startState.salt);
  const stager = new Stager(snapshot, engine, {
    runId: activeRun.id,
    cdm: snapshot.cdm,
    repairs,
    fresh: activeRun.run.options.fresh,
    signal: stop.signal,
  });
  try {
    await engine.options.partitions?.runner.start();
    const dispatcher = new Dispatcher({ snapshot, engine, activeRun, inputs, stager, register, stop });
    const outputs = await dispatcher.run();
    const shrink = findShrink(snapshot.manifest, activeRun.outputs, activeRun.run.options);
    if (shrink) throw new ProblemError(shrink);
    const base = {
      runId: activeRun.id,
      fullRunId: (plan && snapshot.manifest?.fullRunId) || activeRun.id,
      outputs,
      overrides: { given: snapshot.overrides, replaced: snapshot.declared },
      totals: await countTotals(
        { db: engine.context.db, store: engine.store, outputs, tasks: engine.options.partitions },
        snapshot.manifest,
      ),
    };
    const journal = await stageRegister(
      snapshot,
      register,
      await stager.journal(base, dispatcher.ran, plan === null),
    );
    if (snapshot.environment.publishIf) {
      if (!gate) throw new Error("An environment with publish_if was run without its gate");
      await gate(stagedSnapshot(snapshot, activeRun.id, journal));
    }
    const moved = await findMovedPeople(engine, snapshot.manifest, outputs);
    for (const warning of [
      moved,
      findUnusedImport(register, outputs),
      ...(await checkExclusions(engine, outputs)),
    ])
      if (warning) activeRun.addWarning(warning);
    return journal;
  } finally {
    await stager.idle();
  }
}

async function stageRestore(
  snapshot: Snapshot,
  engine: Engine,
  runId: number,
  signal: AbortSignal,
): Promise<Journal> {
  const { workspace, publication } = snapshot;
  if (!publication?.previous) throw new Error("A restore was recorded with nothing to restore");
  const { previous } = publication;
  // The policy may have changed before a killed restore is resumed.
  await refuseRestoreAcrossPolicies(snapshot);
  // A restore leaves the register as it is, so the ids of the publish that it undoes stay taken.
  const { register } = publication.manifest;
  const replaced = replacedFolder(workspace, publication.runId);
  return new Stager(snapshot, engine, {
    runId,
    cdm: resolveCdm(previous),
    repairs: () => false,
    replaced,
    signal,
  }).journal({ ...previous, register }, new Set(), false);
}

/** Stages a run and commits it. If that fails, it deletes the run's files, records the failure, and returns false. */
async function reachCommit(runContext: RunContext): Promise<boolean> {
  const { engine, activeRun, stop } = runContext;
  const snapshot = { ...runContext.snapshot, signal: stop.signal };
  const { workspace } = snapshot;
  const endWatch = watchAbort(activeRun, stop);
  try {
    await Promise.all([
      remove(stagingFolder(workspace, activeRun.id)),
      remove(replacedFolder(workspace, activeRun.id)),
    ]);
    const journal = await (activeRun.run.trigger === "restore"
      ? stageRestore(snapshot, engine, activeRun.id, stop.signal)
      : stageSteps({ ...runContext, snapshot }));
    if (activeRun.commit(journal)) return true;
    throw ABORTED;
  } catch (error) {
    stop.abort(error);
    await closeQuietly(runContext);
    // A journal that was written though its transaction reported an error still needs its files.
    if (activeRun.journal) return true;
    await Promise.allSettled([
      remove(stagingFolder(workspace, activeRun.id)),
      remove(join(workspace.paths.store, String(activeRun.id))),
    ]);
    if (stop.signal.reason === ABORTED) activeRun.abort();
    else activeRun.fail(await explainFailure(toProblem(stop.signal.reason), snapshot, activeRun));
    return false;
  } finally {
    endWatch();
  }
}

const leftUnfinished = (runId: number, cause: Problem): ProblemError =>
  new ProblemError({
    ...cause,
    remedy: `${cause.remedy} Run ${runId} is left unfinished until then: 'warren resume' finishes it.`,
  });

/** Runs `work` as the owner of a run, then cleans up and releases the run's lock. */
export function ownRun(
  workspace: Workspace,
  activeRun: ActiveRun,
  work: () => Promise<RunTrace | undefined>,
): RunHandle {
  const done = (async () => {
    try {
      const trace = await work();
      await cleanUpAfter(workspace, activeRun.run, trace);
      return activeRun.run;
    } catch (error) {
      throw activeRun.ended ? error : leftUnfinished(activeRun.id, toProblem(error));
    } finally {
      activeRun.release();
    }
  })();
  return { id: activeRun.id, done };
}

/** Stages and publishes a recorded run, whether it is new or resumed. */
export async function executeRun(runContext: RunContext): Promise<RunTrace> {
  const { snapshot, activeRun, engine } = runContext;
  const { workspace } = snapshot;
  try {
    if (await reachCommit(runContext)) await publish(workspace, activeRun, async () => snapshot.backend);
  } finally {
    await closeQuietly(runContext);
  }
  return { project: snapshot.project, usedEntries: engine.context.cache.used };
}
