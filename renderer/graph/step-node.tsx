import "./step-node.css";
import { CircleAlert, History } from "lucide-react";
import { memo, type ReactElement } from "react";
import { Handle, type NodeProps, Position } from "reactflow";
import type { StepStatus } from "../../shared/model/run.ts";
import { durationOf, rowsMade, stepLook } from "../runs/describe.ts";
import { findStep, useOrphaned, useProblems, useStep } from "../store/selectors.ts";
import { type AppState, useApp } from "../store/store.ts";
import { Badge } from "../ui/badge.tsx";
import { formatCompact, formatDuration, plural } from "../ui/format.ts";
import { LookIcon } from "../ui/state-badge.tsx";
import { Tooltip } from "../ui/tooltip.tsx";

/** The start that every step's id has, such as "synthmas-": it is shown faintly. */
export type StepNodeData = { prefix: string };

function emphasisOf(state: AppState, id: string): "selected" | "cascade" | "faded" | undefined {
  const selected = findStep(state, state.selectedStepId);
  if (!selected) return undefined;
  if (selected.id === id) return "selected";
  return selected.cascade.includes(id) ? "cascade" : "faded";
}

/** The second line: how far it is, what it made, or else its state in a word. */
function summaryOf(step: StepStatus, word: string): string {
  const { stepRun, state, kind } = step;
  if (step.staged || !stepRun) return word;
  if (state === "running")
    return stepRun.progress > 0 ? `${word} · ${Math.round(stepRun.progress * 100)}%` : word;
  if (state !== "succeeded") {
    const holds = kind === "etl_map" && step.heldRunId !== null && state !== "pending";
    return holds ? `${word} · CDM holds run ${step.heldRunId}` : word;
  }
  const rows = kind === "etl_map" ? rowsMade(stepRun) : null;
  const duration = durationOf(stepRun);
  const facts = [
    rows !== null && `${formatCompact(rows)} ${rows === 1 ? "row" : "rows"}`,
    duration !== null && formatDuration(duration),
  ];
  return facts.filter(Boolean).join(" · ") || word;
}

function StepNodeView({ id, data }: NodeProps<StepNodeData>): ReactElement | null {
  const step = useStep(id);
  const orphaned = useOrphaned();
  const emphasis = useApp((state) => emphasisOf(state, id));
  const fault = useProblems(step).find((problem) => !problem.warning);
  if (!step) return null;

  const look = stepLook(step, orphaned);
  const summary = summaryOf(step, look.word);
  const prefix = step.kind === "etl_map" ? data.prefix : "";
  const rejected = (step.state === "succeeded" && step.stepRun?.rows.rejected) || 0;
  const notes = [
    fault?.message,
    step.state === "failed" && step.stepRun?.failureReason,
    ...step.stale.map((reason) => `Stale: ${reason}`),
    rejected > 0 && `${plural(rejected, "row")} rejected`,
  ].filter((note) => typeof note === "string");
  const mayBeCut = id.length > 18;

  return (
    <Tooltip
      text={
        (notes.length > 0 || mayBeCut) &&
        [...new Set([id, ...notes])].slice(0, 6).map((line) => <p key={line}>{line}</p>)
      }
    >
      <button
        type="button"
        className="step-node nopan"
        data-state={step.state}
        data-kind={step.kind}
        data-tone={look.tone}
        data-staged={step.staged || undefined}
        data-stale={step.stale.length > 0 || undefined}
        data-emphasis={emphasis}
        aria-label={[`${id}: ${look.word}`, summary !== look.word && summary, ...notes]
          .filter(Boolean)
          .join(". ")}
      >
        <Handle type="target" position={Position.Top} isConnectable={false} />
        <LookIcon look={look} />
        <span className="step-name">
          <span className="step-prefix truncate">{prefix}</span>
          <span className="truncate">{id.slice(prefix.length)}</span>
        </span>
        <span className="step-summary truncate">{summary}</span>
        <span className="step-marks">
          {fault && (
            <Badge tone="danger" icon={CircleAlert}>
              Problem
            </Badge>
          )}
          {step.stale.length > 0 && (
            <Badge tone="warning" icon={History}>
              Stale
            </Badge>
          )}
          {rejected > 0 && <Badge tone="warning">{formatCompact(rejected)} rejected</Badge>}
        </span>
        {step.state === "running" && !step.staged && (
          <span
            className="step-progress"
            style={{ width: `${Math.max(4, (step.stepRun?.progress ?? 0) * 100)}%` }}
          />
        )}
        <Handle type="source" position={Position.Bottom} isConnectable={false} />
      </button>
    </Tooltip>
  );
}

export const StepNode = memo(StepNodeView);
