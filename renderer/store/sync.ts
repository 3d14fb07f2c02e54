import type { MenuCommand } from "../../shared/contract/events.ts";
import type { Session } from "../../shared/contract/session.ts";
import { SOURCE_SHRANK } from "../../shared/model/problem.ts";
import type { Status } from "../../shared/model/run.ts";
import { call, subscribe } from "../client/client.ts";
import { NO_PROJECT, projectKey, useApp } from "./store.ts";

/** Runs `work` once at a time. Calls made meanwhile are merged into one more run. */
function coalesced(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> = Promise.resolve();
  let waiting: Promise<void> | null = null;
  return () => {
    waiting ??= running.then(() => {
      waiting = null;
      running = work();
      return running;
    });
    return waiting;
  };
}

function ifUnchanged<T>(before: T | undefined, now: T): T {
  return before !== undefined && JSON.stringify(before) === JSON.stringify(now) ? before : now;
}

/** Keeps the identity of what did not change, so that one step's progress redraws only that step. */
function withUnchangedParts(before: Status | null, now: Status): Status {
  return {
    ...now,
    steps: now.steps.map((step, index) => ifUnchanged(before?.steps[index], step)),
    edges: ifUnchanged(before?.edges, now.edges),
    problems: ifUnchanged(before?.problems, now.problems),
  };
}

const VALIDATION_DELAY_MS = 700;
let validationTimer: ReturnType<typeof setTimeout> | undefined;

/**
 * Finds what only the sources and the vocabulary show, such as a misspelt column. It does not run during a pipeline
 * run.
 */
const validate = coalesced(async () => {
  const { session, status, starting, validation } = useApp.getState();
  if (validation.checked || starting || !status || status.activeRun) return;
  useApp.setState({ validation: { ...validation, checked: true } });
  const result = await call("validateProject", {});
  const now = useApp.getState();
  if (projectKey(now.session) !== projectKey(session)) return;
  if (!result.ok || !result.value) return useApp.setState({ validation: { checked: false, problems: [] } });
  const known = new Set(
    [status, now.status].flatMap((one) => one?.problems ?? []).map(({ message }) => message),
  );
  const problems = result.value.filter(({ message }) => !known.has(message));
  useApp.setState({ validation: { ...now.validation, problems } });
});

/** When a run that this window started stops for a shrunken source, asks whether to accept that. */
function askAboutShrink({ latestRun: run }: Status): void {
  const { watchedRunId, prompt } = useApp.getState();
  if (run?.id !== watchedRunId || run.status === "running") return;
  const asks = run.problem?.code === SOURCE_SHRANK && !prompt;
  useApp.setState({ watchedRunId: null, prompt: asks ? { kind: "shrink", run } : prompt });
}

export const refreshStatus = coalesced(async () => {
  const { session } = useApp.getState();
  if (!session?.project) return;
  const result = await call("getStatus", {});
  if (projectKey(useApp.getState().session) !== projectKey(session)) return;
  if (!result.ok) return useApp.setState({ statusProblem: result.problem });
  useApp.setState(({ status }) => ({
    status: withUnchangedParts(status, result.value),
    statusProblem: null,
  }));
  askAboutShrink(result.value);
  clearTimeout(validationTimer);
  validationTimer = setTimeout(validate, VALIDATION_DELAY_MS);
});

/** Waits longer between refreshes than a refresh takes, so that watching a large pipeline does not slow its run. */
const refreshPaced = coalesced(async () => {
  const began = performance.now();
  await refreshStatus();
  await new Promise((resolve) => setTimeout(resolve, Math.min(500, 3 * (performance.now() - began))));
});

export function adoptSession(session: Session): void {
  const before = useApp.getState().session;
  if (projectKey(before) !== projectKey(session)) useApp.setState(NO_PROJECT);
  if (before?.project?.folder !== session.project?.folder) useApp.setState({ mode: "run" });
  useApp.setState({ session, hostProblem: null });
  document.documentElement.dataset.theme = session.theme;
  document.title = session.project ? `${session.project.name} – Warren` : "Warren";
  void refreshStatus();
}

export const refreshSession = coalesced(async () => {
  const result = await call("getSession", {});
  if (result.ok) adoptSession(result.value);
  else useApp.setState({ hostProblem: result.problem });
});

/** Keeps the store in step with the host from now on. */
export function followHost(onCommand: (command: MenuCommand) => void): void {
  subscribe((event) => {
    if (event.type === "menu") return onCommand(event.command);
    if (event.type === "session") return void refreshSession();
    if (event.type === "history") return void refreshPaced();
    useApp.setState(({ filesRevision, validation }) => ({
      filesRevision: filesRevision + 1,
      validation: event.published ? validation : { ...validation, checked: false },
    }));
    void refreshStatus();
  });
  void refreshSession();
}
