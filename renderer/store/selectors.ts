import { useShallow } from "zustand/react/shallow";
import type { Problem } from "../../shared/model/problem.ts";
import type { StepStatus } from "../../shared/model/run.ts";
import { type AppState, useApp } from "./store.ts";

export function findStep(state: AppState, id: string | null | undefined): StepStatus | undefined {
  return state.status?.steps.find((step) => step.id === id);
}

export function useStep(id: string | null | undefined): StepStatus | undefined {
  return useApp((state) => findStep(state, id));
}

/** Whether Re-run stale would take the step: it is stale, or its last attempt did not succeed. */
export const needsRerun = ({ stale, state }: StepStatus): boolean =>
  stale.length > 0 || state === "failed" || state === "aborted";

export function useOrphaned(): boolean {
  return useApp((state) => state.status?.activeRun?.orphaned ?? false);
}

/** What is wrong in the project or, given a step, in that step. A fault in a shared view is listed once. */
export function useProblems(step?: StepStatus): Problem[] {
  return useApp(
    useShallow(({ status, validation }) => {
      const all = [...(status?.problems ?? []), ...validation.problems];
      const own = step ? all.filter((problem) => belongsTo(problem, step)) : all;
      return [...new Map(own.map((problem) => [problem.message, problem])).values()];
    }),
  );
}

export function belongsTo(problem: Problem, step: StepStatus): boolean {
  return problem.stepId === step.id || (step.file !== null && problem.file === step.file);
}
