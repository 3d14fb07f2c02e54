import { stat } from "node:fs/promises";
import { join } from "node:path";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { POST_AUTOMATION } from "../../../shared/model/project.ts";
import type { Run } from "../../../shared/model/run.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { listSourceFolder } from "../../inputs/sources/files.ts";
import { remove } from "../../platform/files.ts";
import { toProblem } from "../../platform/problems.ts";
import { pruneCaches, removeUnusedRunFiles } from "../../state/cleanup.ts";
import type { ActiveRun } from "../../state/history/active-run.ts";
import type { Journal } from "../../state/history/journal.ts";
import type { Workspace } from "../../state/workspace.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { publish, replacedFolder, stagingFolder } from "../publish/publish.ts";
import { ABORTED, watchAbort } from "../publish/watch-abort.ts";
import type { OpenEngine } from "../with-engine.ts";
import { Dispatcher } from "./dispatch.ts";
import { InputWatch } from "./input-watch.ts";
import { Stager } from "./stager.ts";

/** `done` gives the run however it ended. It rejects only if even that could not be recorded. */
export type RunHandle = { id: number; done: Promise<Run> };

export type RunContext = OpenEngine & {
  snapshot: Snapshot;
  activeRun: ActiveRun;
  stop: AbortController;
  resumed: boolean;
};

/** A scratch folder that cannot be removed is cleared later, and must not change how the run ends. */
const closeQuietly = (runContext: RunContext): Promise<void> => runContext.close().catch(() => {});

async function stageSteps({ snapshot, engine, activeRun, stop, resumed }: RunContext): Promise<Journal> {
  const { plan } = activeRun;
  const inputs = new InputWatch(snapshot, activeRun);
  if (resumed)
    await inputs.requireSameAsAtStart(
      plan ? [...plan.steps, ...plan.mayFollow] : [...snapshot.steps.keys(), POST_AUTOMATION],
    );
  // A cascade of one step leaves everyone else's files alone, even those that were edited.
  const repairs = (owners: string[], ran: Set<string>): boolean =>
    !plan?.target || owners.some((owner) => ran.has(owner));
  const stager = new Stager(snapshot, engine, {
    runId: activeRun.id,
    cdm: snapshot.project.cdm,
    repairs,
    signal: stop.signal,
  });
  try {
    const dispatcher = new Dispatcher({ snapshot, engine, activeRun, inputs, stager, stop });
    const outputs = await dispatcher.run();
    const fullRunId = (plan && snapshot.manifest?.fullRunId) || activeRun.id;
    return await stager.journal({ runId: activeRun.id, fullRunId, outputs }, dispatcher.ran, plan === null);
  } finally {
    await stager.idle();
  }
}

function stageRestore(
  snapshot: Snapshot,
  engine: Engine,
  runId: number,
  signal: AbortSignal,
): Promise<Journal> {
  const { workspace, publication } = snapshot;
  if (!publication?.previous) throw new Error("A restore was recorded with nothing to restore");
  const { previous } = publication;
  const replaced = replacedFolder(workspace, publication.runId);
  return new Stager(snapshot, engine, {
    runId,
    cdm: previous.cdm,
    repairs: () => false,
    replaced,
    signal,
  }).journal(previous, new Set(), false);
}

/** Takes a run to its commit. Otherwise ends it, having first freed the disk that it took, and returns false. */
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
    else activeRun.fail(toProblem(stop.signal.reason));
    return false;
  } finally {
    endWatch();
  }
}

async function sourceBytes({ environment }: Snapshot): Promise<number> {
  const files = await listSourceFolder(environment.source);
  return (await Promise.all(files.map(({ path }) => stat(path)))).reduce((sum, { size }) => sum + size, 0);
}

const leftUnfinished = (runId: number, cause: Problem): ProblemError =>
  new ProblemError({
    ...cause,
    remedy: `${cause.remedy} Run ${runId} is left unfinished until then: 'warren resume' settles it.`,
  });

/** Runs `work` as the owner of a run, then clears up after it and lets go. */
export function ownRun(workspace: Workspace, activeRun: ActiveRun, work: () => Promise<void>): RunHandle {
  const done = (async () => {
    try {
      await work();
      await Promise.allSettled([removeUnusedRunFiles(workspace, activeRun.id), workspace.digests.save()]);
      return activeRun.run;
    } catch (error) {
      throw activeRun.ended ? error : leftUnfinished(activeRun.id, toProblem(error));
    } finally {
      activeRun.release();
    }
  })();
  return { id: activeRun.id, done };
}

/** Takes a recorded run from wherever it stands to its end. */
export async function executeRun(runContext: RunContext): Promise<void> {
  const { snapshot, activeRun } = runContext;
  const { workspace } = snapshot;
  try {
    if (await reachCommit(runContext)) await publish(workspace, activeRun, async () => snapshot.backend);
  } finally {
    await closeQuietly(runContext);
  }
  await pruneCaches(
    workspace,
    await sourceBytes(snapshot).catch(() => 0),
    Date.parse(activeRun.run.startedAt) - 60_000,
  );
}
