import { CircleCheck, CirclePause } from "lucide-react";
import type { Overrides } from "../../shared/model/plan.ts";
import type { Run, StepRun, StepStatus } from "../../shared/model/run.ts";
import { type Look, STATE_LOOKS } from "../ui/state-badge.tsx";

const STAGED: Look = { word: "Done, awaiting publish", tone: "success", icon: CircleCheck };
const INTERRUPTED: Look = { word: "Interrupted", tone: "warning", icon: CirclePause };

export function stepLook(step: StepStatus, orphaned: boolean): Look {
  if (step.staged) return STAGED;
  if (orphaned && step.state === "running") return INTERRUPTED;
  return STATE_LOOKS[step.state];
}

export function runLook(run: Omit<Run, "steps">): Look {
  if (run.orphaned) return INTERRUPTED;
  const look = STATE_LOOKS[run.status];
  return run.status === "running" && run.abortRequested ? { ...look, word: "Aborting" } : look;
}

export function describeTrigger({ trigger, target, restoredRunId }: Omit<Run, "steps">): string {
  if (trigger === "full") return "Full run";
  if (trigger === "partial") return "Partial run";
  if (trigger === "restore") return restoredRunId === null ? "Restore" : `Restore of run ${restoredRunId}`;
  return target === null ? "Cascade for stale steps" : `Cascade for ${target}`;
}

/** Empty when a run used warren.yaml's own values. */
export function describeOverrides({ source, params = {} }: Overrides): string {
  const given = Object.entries(params).map(([name, value]) => `${name} = ${value}`);
  return [...(source ? [`the source folder ${source}`] : []), ...given].join(", ");
}

/** Null until it has both begun and ended. */
export function durationOf(span: Pick<StepRun, "startedAt" | "finishedAt"> | null): number | null {
  return span?.startedAt && span.finishedAt ? Date.parse(span.finishedAt) - Date.parse(span.startedAt) : null;
}

/** The rows that a step put in its tables, or null if it has no maps or did not run to its end. */
export function rowsMade({ rows, maps }: StepRun): number | null {
  return maps.length === 0 ? null : (rows.written ?? 0) + (rows.added ?? 0);
}
