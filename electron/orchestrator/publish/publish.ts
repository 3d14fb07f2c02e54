import { lstat, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { loadProject } from "../../inputs/project/load.ts";
import { flushFolder, ifExists, makePrivateFolder, move } from "../../platform/files.ts";
import { toProblem } from "../../platform/problems.ts";
import { ActiveRun } from "../../state/history/active-run.ts";
import type { Journal } from "../../state/history/journal.ts";
import type { Workspace } from "../../state/workspace.ts";
import { type Backend, PublishInDoubt } from "../../targets/backend.ts";
import { backendFor } from "./backends.ts";
import { cleanUpAfter } from "./clean-up.ts";
import { ABORTED, watchAbort } from "./watch-abort.ts";

export const stagingFolder = ({ paths }: Workspace, runId: number): string =>
  join(paths.staging, String(runId));
export const replacedFolder = ({ paths }: Workspace, runId: number): string =>
  join(paths.replaced, String(runId));

/** The three paths that a published file passes through. Which of them exist shows how far a publish got. */
type Move = { staged: string | null; live: string; replaced: string; digest: string | undefined };

const exists = async (path: string): Promise<boolean> => (await ifExists(lstat(path))) !== null;

function movesOf(workspace: Workspace, runId: number, { files, removals, stored = {} }: Journal): Move[] {
  const stagedPath = (file: string): string =>
    stored[file] ? join(workspace.paths.store, stored[file]) : join(stagingFolder(workspace, runId), file);
  return [...removals, ...Object.keys(files).sort()].map((file) => ({
    staged: removals.includes(file) ? null : stagedPath(file),
    live: join(workspace.paths.data, file),
    replaced: join(replacedFolder(workspace, runId), file),
    digest: files[file],
  }));
}

async function moveFile(from: string, to: string, live: string): Promise<void> {
  await makePrivateFolder(dirname(to));
  await move(from, to, live);
}

async function flushFolders(moves: Move[]): Promise<void> {
  const folders = new Set(moves.flatMap(({ live, replaced }) => [dirname(live), dirname(replaced)]));
  await Promise.all([...folders].map((folder) => ifExists(flushFolder(folder))));
}

async function moveIn(workspace: Workspace, moves: Move[]): Promise<void> {
  for (const { staged, live, replaced, digest } of moves) {
    if (staged && !(await exists(staged))) continue;
    if ((await exists(live)) && !(await exists(replaced))) await moveFile(live, replaced, live);
    if (staged && digest) {
      await moveFile(staged, live, live);
      await workspace.digests.record(live, digest);
    } else {
      // Removes the folder only if this was its last file.
      await rmdir(dirname(live)).catch(() => {});
    }
  }
  await flushFolders(moves);
}

async function moveBack(moves: Move[]): Promise<void> {
  for (const { staged, live, replaced } of moves.toReversed()) {
    if (staged && !(await exists(staged)) && (await exists(live))) await moveFile(live, staged, live);
    if (await exists(replaced)) await moveFile(replaced, live, live);
  }
  await flushFolders(moves);
}

/** Loads the database. An abort can stop that until its transaction commits. */
async function commitUnlessAborted(
  backend: Backend,
  activeRun: ActiveRun,
  journal: Journal,
  folder: string,
  withinMs?: number,
): Promise<void> {
  const stop = new AbortController();
  const endWatch = watchAbort(activeRun, stop);
  await backend.commit(journal, folder, { signal: stop.signal, withinMs }).finally(endWatch);
}

/**
 * Applies the remaining moves of a committed run's journal, and ends the run. If a move or the database load fails,
 * every move is undone and the run fails, so that the CDM is never left as a mix.
 */
export async function publish(
  workspace: Workspace,
  activeRun: ActiveRun,
  backend: () => Promise<Backend>,
  withinMs?: number,
): Promise<void> {
  const { journal, undoing } = activeRun.journal as NonNullable<ActiveRun["journal"]>;
  const moves = movesOf(workspace, activeRun.id, journal);
  let problem = undoing;
  if (!problem) {
    const target = journal.load ? await backend() : null;
    try {
      await moveIn(workspace, moves);
      if (target)
        await commitUnlessAborted(
          target,
          activeRun,
          journal,
          stagingFolder(workspace, activeRun.id),
          withinMs,
        );
    } catch (error) {
      if (error instanceof PublishInDoubt) throw error.cause;
      const cause = toProblem(error);
      problem = { ...cause, message: `${cause.message} Nothing was published, and the CDM is as it was.` };
      activeRun.beginUndo(problem);
    }
  }
  if (!problem) return activeRun.markPublished(journal);
  await moveBack(moves);
  if (problem.code === ABORTED.problem.code) activeRun.abort();
  else activeRun.fail(problem);
}

/** The backend that a journal was written for, as warren.yaml describes it now. */
async function backendOfJournal(
  workspace: Workspace,
  { environment: name, manifest }: Journal,
): Promise<Backend> {
  const project = await loadProject(workspace.folder);
  const environment = project.environments.find((candidate) => candidate.name === name);
  const backend = environment && (await backendFor(workspace, environment));
  if (backend?.location === manifest.location) return backend;
  throw new ProblemError({
    code: "backend_changed",
    message: `A publish to ${manifest.location} was interrupted, and the environment '${name}' no longer leads there.`,
    remedy: "Put the environment back in warren.yaml, and resume.",
  });
}

/** Finishes an adopted run that had committed, and says whether it had. */
export async function finishIfCommitted(
  workspace: Workspace,
  activeRun: ActiveRun,
  withinMs?: number,
): Promise<boolean> {
  const journal = activeRun.journal?.journal;
  if (journal) await publish(workspace, activeRun, () => backendOfJournal(workspace, journal), withinMs);
  return journal !== undefined;
}

/** How long opening a project waits for the database, and how long it waits to try again after a failure. */
const ANSWER_MS = 3000;
const RETRY_MS = 30_000;
const failedAt = new WeakMap<Workspace, number>();

/** Finishes a publish whose process died. If that fails, the run stays orphaned, and `resume` reports the cause. */
export async function finishInterruptedPublish(workspace: Workspace): Promise<void> {
  const { history } = workspace;
  if (!history.hasUnfinishedPublish() || !history.activeRun()?.orphaned) return;
  // Each attempt writes to the history, and a window takes a snapshot whenever that changes.
  if (Date.now() - (failedAt.get(workspace) ?? 0) < RETRY_MS) return;
  let activeRun: ActiveRun | null = null;
  try {
    activeRun = ActiveRun.adopt(history);
    if (activeRun && (await finishIfCommitted(workspace, activeRun, ANSWER_MS)))
      await cleanUpAfter(workspace, activeRun.run);
  } catch {
    if (activeRun) failedAt.set(workspace, Date.now());
  } finally {
    activeRun?.release();
  }
}
