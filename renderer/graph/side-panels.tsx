import { X } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { type Problem, SOURCE_SHRANK } from "../../shared/model/problem.ts";
import { FailureAction } from "../runs/next-step.tsx";
import { isTodo, OpenTodos } from "../runs/open-todos.tsx";
import { openStep, selectStep } from "../store/actions.ts";
import { belongsTo, findStep, useProblems, useStep } from "../store/selectors.ts";
import { useApp } from "../store/store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { Connections } from "./connections.tsx";

const PROBLEMS_SHOWN = 50;

export function SelectionPanel({
  side,
  onPick,
}: {
  side: "left" | "right";
  onPick(id: string): void;
}): ReactElement | null {
  const step = useStep(useApp((state) => state.selectedStepId));
  if (!step) return null;
  return (
    <aside className="selection-panel" aria-label="Selected step" style={{ [side]: 12 }}>
      <div className="row">
        <strong className="grow truncate">{step.id}</strong>
        <IconButton icon={X} size="small" label="Clear the selection" onClick={() => selectStep(null)} />
      </div>
      <Connections step={step} onPick={onPick} />
    </aside>
  );
}

function ProblemLine({
  problem,
  lead,
  children,
}: {
  problem: Problem;
  lead?: string;
  children?: ReactNode;
}): ReactElement {
  const step = useApp((state) => state.status?.steps.find((one) => belongsTo(problem, one)));
  const tab = !lead && /\.ya?ml$/i.test(problem.file ?? "") ? "mapping" : "overview";
  const action = step && (
    <Button size="small" aria-label={`Show ${step.id}`} onClick={() => openStep(step.id, tab)}>
      Show
    </Button>
  );
  return (
    <Notice
      tone={problem.warning ? "warning" : "danger"}
      action={
        <>
          {children}
          {action}
        </>
      }
    >
      {lead && <strong>{lead} </strong>}
      {problem.message}{" "}
      {lead && !problem.file && problem.causes?.slice(0, 3).map(({ message }) => `${message} `)}
      {/* That remedy names a command-line option, and the button beside it does the same. */}
      {problem.code !== SOURCE_SHRANK && <span className="muted">{problem.remedy}</span>}
    </Notice>
  );
}

function ProblemLines({ problems }: { problems: Problem[] }): ReactElement {
  const unshown = problems.length - PROBLEMS_SHOWN;
  return (
    <>
      {problems.slice(0, PROBLEMS_SHOWN).map((problem) => (
        <ProblemLine key={problem.message} problem={problem} />
      ))}
      {unshown > 0 && <Notice tone="info">And {plural(unshown, "other")}, each shown on its step.</Notice>}
    </>
  );
}

/** Why the latest run failed and what is wrong in the project's files, under the DAG so that it stays usable. */
export function ProblemsPanel(): ReactElement | null {
  const failed = useApp((state) => {
    const run = state.status?.latestRun;
    // Once its step is no longer failed, the value that the error quotes has been put right.
    const putRight = findStep(state, run?.problem?.stepId)?.state === "succeeded";
    return run?.status === "failed" && !putRight ? run : null;
  });
  const problems = useProblems();
  const warnings = problems.filter((problem) => problem.warning);
  if (!failed?.problem && problems.length === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="problems-panel" aria-label="Problems" tabIndex={0}>
      {failed?.problem && (
        <ProblemLine problem={failed.problem} lead={`Run ${failed.id} failed.`}>
          <FailureAction run={failed} />
        </ProblemLine>
      )}
      <OpenTodos problems={problems} />
      <ProblemLines problems={problems.filter((problem) => !problem.warning && !isTodo(problem))} />
      {warnings.length > 0 && (
        <details>
          <summary>{plural(warnings.length, "warning")}</summary>
          <ProblemLines problems={warnings} />
        </details>
      )}
    </section>
  );
}
