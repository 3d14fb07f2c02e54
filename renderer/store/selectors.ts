import type { Problem } from "../../shared/model/problem.ts";
import type { StepStatus } from "../../shared/model/run.ts";
import { type AppState, useApp } from "./store.ts";

export function findStep(state: AppState, id: string | null | undefined): StepStatus | undefined {
  return state.status?.steps.find((step) => step.id === id);
}

export function useStep(id: string | null | undefined): StepStatus | undefined {
  return useApp((state) => findStep(state, id));
}

export function useOrphaned(): boolean {
  return useApp((state) => state.status?.activeRun?.orphaned ?? false);
}

export function belongsTo(problem: Problem, step: StepStatus): boolean {
  return problem.stepId === step.id || (step.file !== null && problem.file === step.file);
}
