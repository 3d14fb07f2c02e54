import { CircleCheck } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { RejectedRow, StepOutputSummary } from "../../shared/contract/step.ts";
import type { StepStatus } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { ProblemView } from "../ui/problem-view.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { NothingPublished, PAGE_SIZE } from "./output-tab.tsx";

const COLUMNS: Column<RejectedRow>[] = [
  { header: "File", cell: (row) => row.file },
  { header: "Line", numeric: true, cell: (row) => row.line },
  { header: "Column", cell: (row) => row.column },
  { header: "Value", cell: (row) => row.value ?? <span className="muted">empty</span> },
  { header: "Reason", wrap: true, cell: (row) => row.reason },
  { header: "Meant for", cell: (row) => row.table },
];

export function RejectsTab({
  step,
  output,
}: {
  step: StepStatus;
  output: StepOutputSummary | null;
}): ReactElement {
  const [offset, setOffset] = useState(0);
  const page = useQuery(
    "pageStepRejects",
    output?.rejects ? { stepId: step.id, offset, limit: PAGE_SIZE } : null,
  );
  const failure = step.state === "failed" && step.stepRun?.problem;
  return (
    <div className="step-tab step-tab-filled">
      {failure && <ProblemView problem={failure} />}
      {!output && !failure && <NothingPublished />}
      {output?.rejects === 0 && (
        <EmptyState icon={CircleCheck} title={`Run ${output.runId} rejected no rows`}>
          Every source row was written, or left out by a rule.
        </EmptyState>
      )}
      {output && output.rejects > 0 && (
        <Loaded query={page}>
          {({ rows, total }) => (
            <>
              <p className="muted">
                Problem rows that run {output.runId} tolerated, and left out of the CDM.
              </p>
              <Table
                label="Rejected rows"
                columns={COLUMNS}
                rows={rows}
                paging={{ offset, pageSize: PAGE_SIZE, total, onOffset: setOffset }}
              />
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}
