import { X } from "lucide-react";
import type { ReactElement } from "react";
import type { Problem } from "../../shared/model/problem.ts";
import type { Status } from "../../shared/model/run.ts";
import { openStep, selectStep } from "../store/actions.ts";
import { belongsTo, useStep } from "../store/selectors.ts";
import { useApp } from "../store/store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { Connections } from "./connections.tsx";

const PROBLEMS_SHOWN = 50;

export function SelectionPanel(): ReactElement | null {
  const step = useStep(useApp((state) => state.selectedStepId));
  if (!step) return null;
  return (
    <aside className="selection-panel" aria-label="Selected step">
      <div className="row">
        <strong className="grow truncate">{step.id}</strong>
        <IconButton icon={X} size="small" label="Clear the selection" onClick={() => selectStep(null)} />
      </div>
      <Connections step={step} onPick={selectStep} />
    </aside>
  );
}

function ProblemLine({
  problem,
  status,
  lead,
  tab,
}: {
  problem: Problem;
  status: Status;
  lead?: string;
  tab: "overview" | "mapping";
}): ReactElement {
  const step = status.steps.find((one) => belongsTo(problem, one));
  const action = step && (
    <Button size="small" aria-label={`Show ${step.id}`} onClick={() => openStep(step.id, tab)}>
      Show
    </Button>
  );
  return (
    <Notice tone={problem.warning ? "warning" : "danger"} action={action}>
      {lead && <strong>{lead} </strong>}
      {problem.message} <span className="muted">{problem.remedy}</span>
    </Notice>
  );
}

/** Why the latest run failed and what is wrong in the project's files, under the DAG so that it stays usable. */
export function ProblemsPanel(): ReactElement | null {
  const status = useApp((state) => state.status);
  const run = status?.latestRun;
  const failure = run?.status === "failed" && run.problem;
  if (!status || (!failure && status.problems.length === 0)) return null;
  const unshown = status.problems.length - PROBLEMS_SHOWN;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="problems-panel" aria-label="Problems" tabIndex={0}>
      {failure && (
        <ProblemLine problem={failure} status={status} lead={`Run ${run.id} failed.`} tab="overview" />
      )}
      {status.problems.slice(0, PROBLEMS_SHOWN).map((problem) => (
        <ProblemLine
          key={`${problem.stepId} ${problem.message}`}
          problem={problem}
          status={status}
          tab="mapping"
        />
      ))}
      {unshown > 0 && <Notice tone="danger">And {plural(unshown, "other problem")}.</Notice>}
    </section>
  );
}
