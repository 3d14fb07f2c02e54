import { type ReactElement, useState } from "react";
import { PERSON_IDS_MOVED } from "../../shared/model/ids.ts";
import { describeOverrides } from "../runs/describe.ts";
import { abortRun, resumeRun, selectEnvironment } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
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

/** Says when the published CDM is not what a plain full run would give. */
function PublishedBanner(): ReactElement | null {
  const status = useApp((state) => state.status);
  const inDesign = useApp((state) => state.mode === "design");
  const overrides = describeOverrides(status?.overrides ?? {});
  if (!status || inDesign || !(status.partial || overrides)) return null;
  const { partial, missingSteps, steps } = status;
  const total = steps.filter(({ kind }) => kind === "etl_map").length;
  const unnamed = missingSteps.length - 3;
  const named = missingSteps.slice(0, 3).join(", ") + (unnamed > 0 ? ` and ${plural(unnamed, "other")}` : "");
  return (
    <Notice tone={partial ? "warning" : "info"}>
      {partial && (
        <>
          <strong>The CDM is partial:</strong> it holds {total - missingSteps.length} of {total} steps, and
          nothing from {named}.{" "}
        </>
      )}
      {overrides &&
        `The CDM was built with ${overrides}. Re-runs keep that, and ▶ Run pipeline goes back to warren.yaml.`}
    </Notice>
  );
}

function MovedPeopleBanner(): ReactElement | null {
  const run = useApp((state) => state.status?.latestRun);
  const [dismissed, setDismissed] = useState<number>();
  const warning = run?.status === "succeeded" && run.warnings.find(({ code }) => code === PERSON_IDS_MOVED);
  if (!warning || run.id === dismissed) return null;
  const action = (
    <Button size="small" onClick={() => setDismissed(run.id)}>
      Dismiss
    </Button>
  );
  return <ProblemView problem={warning} action={action} />;
}

/** What the operator must know in every mode. */
export function Banners(): ReactElement {
  const problem = useApp((state) => state.hostProblem ?? (state.status && state.statusProblem));
  const hostFault = useApp((state) => state.session?.problem);
  const [dismissed, setDismissed] = useState<string>();
  return (
    <div className="banners">
      {problem ? <ProblemView problem={problem} /> : <ActiveRunBanner />}
      <PublishedBanner />
      <MovedPeopleBanner />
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
