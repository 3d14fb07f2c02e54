import type { ReactElement } from "react";

import type { StepOutputSummary } from "../../shared/contract/step.ts";
import type { StepStatus } from "../../shared/model/run.ts";
import { Connections } from "../graph/connections.tsx";
import { durationOf, stepLook } from "../runs/describe.ts";
import { openStep, showRun } from "../store/actions.ts";
import { useOrphaned, useProblems } from "../store/selectors.ts";

import { LinkButton } from "../ui/button.tsx";
import { formatDuration, formatInstant, plural } from "../ui/format.ts";
import { Card, Facts } from "../ui/layout.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { ProgressBar } from "../ui/progress-bar.tsx";
import { Ledger } from "./ledger.tsx";

function RunLink({ id }: { id: number }): ReactElement {
  return <LinkButton onClick={() => showRun(id)}>run {id}</LinkButton>;
}

function StateFacts({ step }: { step: StepStatus }): ReactElement {
  const { word } = stepLook(step, useOrphaned());
  const { runId, heldRunId, stepRun, tables, file } = step;
  const duration = durationOf(stepRun);
  return (
    <Facts
      facts={{
        State: (
          <>
            {word}{" "}
            {runId !== null && (
              <>
                in <RunLink id={runId} />
              </>
            )}
            {stepRun?.followUp && ", as a follow-up"}
          </>
        ),
        "The CDM holds":
          step.kind !== "pre_automation" &&
          (heldRunId === null ? (
            "Nothing from it"
          ) : (
            <>
              Its rows from <RunLink id={heldRunId} />
            </>
          )),
        Started: stepRun?.startedAt && formatInstant(stepRun.startedAt),
        Took: duration !== null && formatDuration(duration),
        Writes: tables.length > 0 && (
          <ul className="plain-list">
            {tables.map(({ name, rows }) => (
              <li key={name}>
                {name} {rows !== null && <span className="muted">{plural(rows, "row")}</span>}
              </li>
            ))}
          </ul>
        ),
        File: file && <LinkButton onClick={() => openStep(step.id, "mapping")}>{file}</LinkButton>,
      }}
    />
  );
}

export function OverviewTab({
  step,
  output,
}: {
  step: StepStatus;
  output?: StepOutputSummary | null;
}): ReactElement {
  const faults = useProblems(step);
  const { stepRun, stale } = step;
  // A run that ended early counted nothing, so the ledger is then that of the rows still held.
  const counted = stepRun?.maps.length ? { runId: step.runId, ledgers: stepRun.maps } : output;
  return (
    <div className="step-tab">
      {step.state === "running" && !step.staged && (
        <ProgressBar label="This step's progress" tone="info" fraction={stepRun?.progress ?? 0} />
      )}
      {step.state === "failed" && stepRun?.problem && <ProblemView problem={stepRun.problem} />}
      {faults.map((fault) => (
        <ProblemView key={fault.message} problem={fault} />
      ))}
      {stale.length > 0 && (
        <Notice tone="warning">
          <strong>Stale: a re-run may give other rows than the CDM holds.</strong>
          <ul className="stale-reasons">
            {stale.map((reason) => (
              <li key={reason}>{reason}</li>
            ))}
          </ul>
        </Notice>
      )}
      {counted && counted.ledgers.length > 0 && <Ledger runId={counted.runId} maps={counted.ledgers} />}
      <div className="step-columns">
        <Card title="Last outcome">
          <StateFacts step={step} />
        </Card>
        <Card title="Place in the pipeline">
          <Connections step={step} onPick={(id) => openStep(id)} />
        </Card>
      </div>
    </div>
  );
}
