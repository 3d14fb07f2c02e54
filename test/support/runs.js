import { cpSync } from "node:fs";
import { basename } from "node:path";
import { planRerun } from "../../electron/orchestrator/cascade/rerun-plan.ts";
import { startCascade, startRestore } from "../../electron/orchestrator/run/start.ts";
import { readStatus } from "../../electron/services/use-cases/status.ts";
import { chainProject } from "./cli.js";
import { editFile, tempFolder } from "./folders.js";
import { inSnapshot, runProject } from "./project.js";
import { published } from "./published.js";

export const statusOf = (folder) => inSnapshot(folder, readStatus);
export const planOf = (folder, target) => inSnapshot(folder, (snapshot) => planRerun(snapshot, target));
export const restore = (folder) =>
  inSnapshot(folder, async (snapshot) => (await startRestore(snapshot)).done);

/** A step's cascade or, for null, those of all stale steps, in this process. */
export const rerun = (folder, target, options) =>
  inSnapshot(folder, async (snapshot) => (await startCascade(snapshot, target, null, options)).done);

/** The reasons of each stale step, by its id. */
export async function staleIn(folder) {
  const { steps } = await statusOf(folder);
  return Object.fromEntries(
    steps.filter(({ stale }) => stale.length > 0).map(({ id, stale }) => [id, stale]),
  );
}

export const stepsThatRan = (run) =>
  run.steps.filter(({ status }) => status !== "skipped").map(({ id }) => id);
export const followUps = (run) => run.steps.filter(({ followUp }) => followUp).map(({ id }) => id);
export const stepIn = ({ steps }, stepId) => steps.find(({ id }) => id === stepId);

export function copyOf(folder, filter) {
  const copy = tempFolder();
  cpSync(folder, copy, { recursive: true, preserveTimestamps: true, filter });
  return copy;
}

/** What a first full run of the same files publishes. */
export async function freshlyPublished(folder) {
  const run = await runProject(copyOf(folder, (path) => basename(path) !== "data"));
  if (run.status !== "succeeded") throw new Error(`The fresh run failed: ${run.problem.message}`);
  return published(run.folder);
}

let chainRun;

/** The chain project after one full run. */
export async function publishedChain() {
  chainRun ??= runProject(chainProject());
  return copyOf((await chainRun).folder);
}

/** Moves every person's id up by one. */
export const addPatientAtTop = (folder) =>
  editFile(folder, "source/patients.csv", "\n", "\nnew,1990-01-01,M\n");
