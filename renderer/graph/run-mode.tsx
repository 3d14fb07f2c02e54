import "./graph.css";
import { PencilRuler, Workflow } from "lucide-react";
import type { ReactElement } from "react";
import { ReactFlowProvider } from "reactflow";
import { designStep } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { refreshStatus } from "../store/sync.ts";
import { Button } from "../ui/button.tsx";
import { EmptyState, ErrorState, Loading } from "../ui/states.tsx";
import { Dag } from "./dag.tsx";
import { ProblemsPanel } from "./side-panels.tsx";
import { Toolbar } from "./toolbar.tsx";

function Canvas(): ReactElement {
  const edges = useApp((state) => state.status?.edges);
  const hasSteps = useApp((state) => state.status?.steps.some((step) => step.kind === "etl_map"));
  const problem = useApp((state) => state.statusProblem);
  if (!edges)
    return problem ? (
      <ErrorState problem={problem} onRetry={refreshStatus} />
    ) : (
      <Loading label="Reading the project…" />
    );
  if (!hasSteps) {
    const action = (
      <Button icon={PencilRuler} onClick={() => designStep(null)}>
        Go to Design
      </Button>
    );
    return (
      <EmptyState icon={Workflow} title="This project has no steps yet" action={action}>
        A step maps source files to CDM tables. Draw one in Design, or save a YAML file in the steps folder.
      </EmptyState>
    );
  }
  return (
    <div className="canvas">
      <ReactFlowProvider>
        <Dag edges={edges} />
      </ReactFlowProvider>
    </div>
  );
}

export function RunMode(): ReactElement {
  return (
    <>
      <Toolbar />
      <Canvas />
      <ProblemsPanel />
    </>
  );
}
