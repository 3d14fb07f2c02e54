import { type ReactElement, useState } from "react";
import { abortRun, resumeRun, selectEnvironment } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";

function ActiveRunBanner(): ReactElement | null {
  const run = useApp((state) => state.status?.activeRun);
  const environment = useApp((state) => state.status?.environment);
  if (run?.orphaned) {
    const actions = (
      <>
        <Button size="small" variant="primary" onClick={resumeRun}>
          Resume
        </Button>
        <Button size="small" onClick={abortRun}>
          Give it up
        </Button>
      </>
    );
    return (
      <Notice tone="warning" action={actions}>
        <strong>Run {run.id} was interrupted:</strong> its process is gone. Resuming repeats no finished step.
      </Notice>
    );
  }
  if (!run || run.environment === environment) return null;
  const action = (
    <Button size="small" onClick={() => selectEnvironment(run.environment)}>
      Switch to it
    </Button>
  );
  return (
    <Notice tone="info" action={action}>
      Run {run.id} is in progress in the environment '{run.environment}'.
    </Notice>
  );
}

/** What the operator must know in every mode. */
export function Banners(): ReactElement {
  const problem = useApp((state) => state.hostProblem ?? (state.status && state.statusProblem));
  const hostFault = useApp((state) => state.session?.problem);
  const [dismissed, setDismissed] = useState<string>();
  return (
    <div className="banners">
      {problem ? <ProblemView problem={problem} /> : <ActiveRunBanner />}
      {hostFault && hostFault.message !== dismissed && (
        <ProblemView
          problem={hostFault}
          action={
            <Button size="small" onClick={() => setDismissed(hostFault.message)}>
              Dismiss
            </Button>
          }
        />
      )}
    </div>
  );
}
