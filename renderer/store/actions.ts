import type { Started } from "../../shared/contract/run.ts";
import type { Session, Theme } from "../../shared/contract/session.ts";
import type { Problem, Result } from "../../shared/model/problem.ts";
import type { RunOptions } from "../../shared/model/run.ts";
import { call } from "../client/client.ts";
import { type Mode, type Prompt, type QualityTab, type StepTab, useApp } from "./store.ts";
import { adoptSession, refreshStatus } from "./sync.ts";

export function showMode(mode: Mode): void {
  useApp.setState({ mode, openStep: null });
}

export function showQuality(qualityTab: QualityTab): void {
  useApp.setState({ mode: "quality", qualityTab, openStep: null });
}

/** Goes to a run's page in History. */
export function showRun(historyRunId: number): void {
  useApp.setState({ mode: "history", historyRunId, openStep: null });
}

/** Goes to Design mode, which reads `designStepId`. */
export function designStep(designStepId: string | null): void {
  useApp.setState({ mode: "design", designStepId, openStep: null });
}

/** Highlights a step and its cascade in the DAG. */
export function selectStep(selectedStepId: string | null): void {
  useApp.setState({ selectedStepId });
}

/** Opens a step's modal over whichever mode is showing. */
export function openStep(id: string, tab: StepTab = "overview"): void {
  useApp.setState({ openStep: { id, tab }, selectedStepId: id });
}

export function closeStep(): void {
  useApp.setState({ openStep: null });
}

export function ask(prompt: Prompt): void {
  useApp.setState({ prompt });
}

export function dismissPrompt(): void {
  useApp.setState({ prompt: null });
}

/** Opens the confirm dialog for a step's cascade or, given null, for the steps of `options.only` or else all stale ones. */
export function askRerun(target: string | null, options?: RunOptions): void {
  ask({ kind: "rerun", target, options });
}

export function askRestore(): void {
  ask({ kind: "restore" });
}

export function showProblem(title: string, problem: Problem): void {
  ask({ kind: "problem", title, problem });
}

/** Waits for a call, and shows its failure in a dialog under `title`. */
export async function reporting<T>(title: string, calling: Promise<Result<T>>): Promise<Result<T>> {
  const result = await calling;
  if (!result.ok) showProblem(title, result.problem);
  return result;
}

async function changeSession(title: string, calling: Promise<Result<Session>>): Promise<boolean> {
  const result = await reporting(title, calling);
  if (result.ok) adoptSession(result.value);
  return result.ok;
}

/** Resolves to whether it opened. A failure has been shown. */
export function openProject(folder: string): Promise<boolean> {
  return changeSession("The project could not be opened", call("openProject", { folder }));
}

/** Asks for a project's folder: with the system's picker where there is one. */
export async function chooseProject(): Promise<void> {
  if (!useApp.getState().session?.host.canPick) return ask({ kind: "open-project" });
  const picking = call("pickPath", { kind: "folder", title: "Open a Warren project" });
  const picked = await reporting("No folder could be picked", picking);
  if (picked.ok && picked.value) await openProject(picked.value);
}

export function closeProject(): Promise<boolean> {
  return changeSession("The project is still open", call("closeProject", {}));
}

export function forgetProject(folder: string): Promise<boolean> {
  return changeSession("The project is still listed", call("forgetProject", { folder }));
}

export function selectEnvironment(name: string): Promise<boolean> {
  return changeSession("The environment was not switched", call("selectEnvironment", { name }));
}

export function setTheme(theme: Theme): Promise<boolean> {
  return changeSession("The theme was not changed", call("setTheme", { theme }));
}

export async function revealFile(path: string): Promise<void> {
  await reporting("The file could not be shown", call("revealFile", { path }));
}

/** Follows a run that this window has just started, so that any question at its end is asked here. */
export async function watchRun(started: Result<Started>): Promise<void> {
  if (started.ok) useApp.setState({ watchedRunId: started.value.runId });
  await refreshStatus();
}

export const runPipeline = (): Promise<void> => startFullRun({});

export async function startFullRun(options: RunOptions): Promise<void> {
  if (useApp.getState().starting) return;
  useApp.setState({ starting: true, selectedStepId: null });
  await watchRun(await reporting("The run did not start", call("startFullRun", { options })));
  useApp.setState({ starting: false });
}

export async function abortRun(): Promise<void> {
  await reporting("The run was not aborted", call("abortRun", {}));
  await refreshStatus();
}

export async function resumeRun(): Promise<void> {
  await reporting("The run was not resumed", call("resumeRun", {}));
  await refreshStatus();
}
