import type { Viewport } from "reactflow";
import { create } from "zustand";
import type { NewProject, ProjectSummary, Session } from "../../shared/contract/session.ts";
import type { Problem } from "../../shared/model/problem.ts";
import type { Run, RunOptions, Status } from "../../shared/model/run.ts";

export type Mode = "run" | "design" | "quality" | "history";
export type QualityTab = "checks" | "flow" | "unmapped" | "changes" | "pictures" | "vocabulary";
export type StepTab = "overview" | "output" | "rejects" | "mapping" | "sql" | "runs";

/** The app's own dialogs, of which one is open at a time. */
export type Prompt =
  | { kind: "rerun"; target: string | null; options?: RunOptions }
  | { kind: "run-options" }
  | { kind: "shrink"; run: Run }
  | { kind: "restore" }
  | { kind: "open-project" }
  | { kind: "new-project"; template: NewProject["kind"] }
  | { kind: "shortcuts" }
  | { kind: "problem"; title: string; problem: Problem };

/** What belongs to one project and environment, and goes when another is opened. */
type ProjectState = {
  status: Status | null;
  /** Why `status` could not be read this time. The last good one stays on screen. */
  statusProblem: Problem | null;
  /** What a full validation found beyond `status.problems`; `checked` is false until it has seen the latest edit. */
  validation: { checked: boolean; problems: Problem[] };
  /** A full run has been asked for, and is being validated. */
  starting: boolean;
  /** The run that this window started, until it ends. */
  watchedRunId: number | null;
  /** Where the operator has moved the DAG to. While null, it keeps fitting the window. */
  viewport: Viewport | null;
  selectedStepId: string | null;
  openStep: { id: string; tab: StepTab } | null;
  designStepId: string | null;
  historyRunId: number | null;
  prompt: Prompt | null;
};

export type AppState = ProjectState & {
  session: Session | null;
  /** Why the host cannot be reached. */
  hostProblem: Problem | null;
  mode: Mode;
  qualityTab: QualityTab;
  /** Counts changes to the project's files, its sources and its published files. Pass it to `useQuery`. */
  filesRevision: number;
};

export const NO_PROJECT: ProjectState = {
  status: null,
  statusProblem: null,
  validation: { checked: false, problems: [] },
  starting: false,
  watchedRunId: null,
  viewport: null,
  selectedStepId: null,
  openStep: null,
  designStepId: null,
  historyRunId: null,
  prompt: null,
};

export const useApp = create<AppState>(() => ({
  ...NO_PROJECT,
  session: null,
  hostProblem: null,
  mode: "run",
  qualityTab: "checks",
  filesRevision: 0,
}));

/** The open project. Everything under the header is mounted afresh for each project and environment. */
export function useProject(): ProjectSummary | null {
  return useApp((state) => state.session?.project ?? null);
}

/** The run whose publish the CDM holds, or null before the first. Pass it to `useQuery` to follow publishes. */
export function usePublishedRunId(): number | null {
  return useApp((state) => state.status?.publishedRunId ?? null);
}

export function projectKey(session: Session | null): string {
  return JSON.stringify([session?.project?.folder, session?.project?.environment]);
}
