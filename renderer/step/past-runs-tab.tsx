import { History } from "lucide-react";
import type { ReactElement } from "react";
import type { PastStepRun } from "../../shared/contract/step.ts";
import type { StepStatus } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { describeTrigger, durationOf, rowsMade } from "../runs/describe.ts";
import { showRun } from "../store/actions.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { formatCount, formatDuration, formatInstant, ifKnown } from "../ui/format.ts";
import { STATE_LOOKS, StateBadge } from "../ui/state-badge.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";

const SHOWN = 100;

function Outcome({ run, step, held }: PastStepRun & { held: boolean }): ReactElement {
  return (
    <span className="row">
      <StateBadge look={STATE_LOOKS[step.status]} />
      {held && <Badge tone="accent">In the CDM</Badge>}
      {step.status === "succeeded" && run.status !== "succeeded" && <Badge>Not published</Badge>}
    </span>
  );
}

export function PastRunsTab({ step }: { step: StepStatus }): ReactElement {
  const query = useQuery("listStepRuns", { stepId: step.id, limit: SHOWN }, [
    step.runId,
    step.state,
    step.staged,
  ]);
  const columns: Column<PastStepRun>[] = [
    {
      header: "Run",
      cell: ({ run }) => <LinkButton onClick={() => showRun(run.id)}>Run {run.id}</LinkButton>,
    },
    { header: "Started", cell: ({ run }) => formatInstant(run.startedAt) },
    {
      header: "Trigger",
      cell: (past) => describeTrigger(past.run) + (past.step.followUp ? " (follow-up)" : ""),
    },
    { header: "Outcome", cell: (past) => <Outcome {...past} held={past.run.id === step.heldRunId} /> },
    { header: "Took", numeric: true, cell: (past) => ifKnown(durationOf(past.step), formatDuration) },
    { header: "Rows", numeric: true, cell: (past) => ifKnown(rowsMade(past.step), formatCount) },
    { header: "Rejected", numeric: true, cell: (past) => ifKnown(past.step.rows.rejected, formatCount) },
  ];
  return (
    <Loaded query={query}>
      {(runs) =>
        runs.length === 0 ? (
          <EmptyState icon={History} title="This step has never run" />
        ) : (
          <div className="step-tab step-tab-filled">
            <Table label="Past runs" columns={columns} rows={runs} rowKey={({ run }) => run.id} />
            {runs.length === SHOWN && (
              <p className="muted">These are the latest {SHOWN}. History has every run.</p>
            )}
          </div>
        )
      }
    </Loaded>
  );
}
