import { FolderSearch } from "lucide-react";
import type { ReactElement } from "react";
import { planText } from "../../shared/model/plan.ts";
import type { StepStatus } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { revealFile } from "../store/actions.ts";
import { useProblems } from "../store/selectors.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { ProblemView } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";

function ProjectFile({ file, text }: { file: string; text: string }): ReactElement {
  const faults = useProblems().filter((problem) => problem.file === file);
  const canReveal = useApp((state) => state.session?.host.canReveal);
  return (
    <section className="stack">
      <div className="row">
        <h3 className="grow">{file}</h3>
        {canReveal && (
          <Button size="small" icon={FolderSearch} onClick={() => revealFile(file)}>
            Show in folder
          </Button>
        )}
      </div>
      {faults.map((fault) => (
        <ProblemView key={fault.message} problem={fault} />
      ))}
      <Code language="yaml" text={text} markedLines={faults.flatMap((fault) => fault.line ?? [])} />
    </section>
  );
}

export function MappingTab({ step }: { step: StepStatus }): ReactElement {
  const files = useQuery(
    "getStepFiles",
    { stepId: step.id },
    useApp((state) => state.filesRevision),
  );
  return (
    <Loaded query={files}>
      {(found) => (
        <div className="step-tab">
          {found.map((entry) => (
            <ProjectFile key={entry.file} {...entry} />
          ))}
        </div>
      )}
    </Loaded>
  );
}

export function PlanTab({ stepId }: { stepId: string }): ReactElement {
  const queries = useQuery(
    "explainStep",
    { stepId },
    useApp((state) => state.filesRevision),
  );
  return (
    <Loaded query={queries} label="Compiling the step…">
      {(found) => (
        <div className="step-tab">
          <p className="muted">
            How Warren works out each map and view from the saved files, step by step and as SQL. The SQL is
            for reading: it calls the sources by their names, and leaves out the numbering of rows.
          </p>
          {found.map((plan, index) => (
            <section key={index} className="stack">
              <h3>{plan.title}</h3>
              <pre className="query-plan">{planText(plan)}</pre>
              <details className="disclosure">
                <summary>SQL</summary>
                <Code language="sql" text={plan.sql} />
              </details>
            </section>
          ))}
        </div>
      )}
    </Loaded>
  );
}
