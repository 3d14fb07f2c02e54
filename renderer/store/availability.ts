import type { Status } from "../../shared/model/run.ts";
import { needsRerun } from "./selectors.ts";

/** Each of these says why an action is not available, or gives null when it is. */
export type Blocker = (status: Status | null) => string | null;

export const whyNoCdm: Blocker = (status) => {
  if (!status) return "The project has not been read.";
  return status.publishedRunId === null ? "Nothing has been published yet: run the pipeline first." : null;
};

export const whyNoRun: Blocker = (status) => {
  if (!status) return "The project has not been read.";
  const run = status.activeRun;
  if (!run) return null;
  const where = run.environment === status.environment ? "" : ` in '${run.environment}'`;
  return run.orphaned
    ? `Run ${run.id}${where} was interrupted. Resume or abort it first.`
    : `Run ${run.id} is in progress${where}, and only one can be at a time.`;
};

export const whyNoCascade: Blocker = (status) => whyNoRun(status) ?? whyNoCdm(status);

export const whyNoStaleRerun: Blocker = (status) =>
  whyNoCascade(status) ?? (status?.steps.some(needsRerun) ? null : "No step is stale.");

export const whyNoAbort: Blocker = (status) => {
  const run = status?.activeRun;
  if (!run) return "No run is in progress.";
  return run.abortRequested && !run.orphaned ? `Run ${run.id} is already stopping.` : null;
};

export const whyNoRestore: Blocker = (status) =>
  whyNoRun(status) ?? (status?.restorableRunId === null ? "There is no earlier CDM to put back." : null);
