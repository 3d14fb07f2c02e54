import type { Run } from "../model/run.ts";

/** How far a run has come, over the steps that it carries out: a skipped step is no work. */
export function runProgress(run: Run): { done: number; total: number; fraction: number } {
  const inScope = (id: string): boolean => run.cascadeStepIds?.includes(id) ?? true;
  // Pre-automation runs in every cascade without being a member of it.
  const steps = run.steps.filter((step) => inScope(step.id) || step.followUp || step.status === "succeeded");
  const done = steps.filter((step) => step.status === "succeeded").length;
  const underWay = steps.reduce((sum, step) => sum + (step.status === "running" ? step.progress : 0), 0);
  const fraction = run.status === "succeeded" ? 1 : (done + underWay) / Math.max(1, steps.length);
  return { done, total: steps.length, fraction };
}
