import "./step.css";
import { PencilRuler } from "lucide-react";
import type { ReactElement } from "react";
import type { StepStatus } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { stepLook } from "../runs/describe.ts";
import { askRerun, closeStep, designStep, openStep } from "../store/actions.ts";
import { whyNoCascade } from "../store/availability.ts";
import { useOrphaned, useStep } from "../store/selectors.ts";
import { type StepTab, useApp, usePublishedRunId } from "../store/store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { formatCompact } from "../ui/format.ts";
import { StateBadge } from "../ui/state-badge.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Tab, Tabs } from "../ui/tabs.tsx";
import { MappingTab, PlanTab } from "./mapping-tabs.tsx";
import { OutputTab } from "./output-tab.tsx";
import { OverviewTab } from "./overview-tab.tsx";
import { PastRunsTab } from "./past-runs-tab.tsx";
import { RejectsTab } from "./rejects-tab.tsx";

const AUTOMATION = {
  pre_automation: "Begins a full run: it empties the run's own copy of the tables, index maps and sequences.",
  post_automation: "Derives observation periods, eras and preceding visits from what the steps wrote.",
};

const TABS_OF: Record<StepStatus["kind"], StepTab[]> = {
  pre_automation: ["overview", "runs"],
  etl_map: ["overview", "output", "rejects", "mapping", "sql", "runs"],
  post_automation: ["overview", "output", "runs"],
};

function Actions({ step }: { step: StepStatus }): ReactElement {
  const look = stepLook(step, useOrphaned());
  const blocked = useApp((state) => whyNoCascade(state.status));
  return (
    <div className="row step-actions">
      {step.stale.length > 0 && <Badge tone="warning">Stale</Badge>}
      <StateBadge look={look} />
      {step.kind === "etl_map" && (
        <>
          <Button icon={PencilRuler} onClick={() => designStep(step.id)}>
            Edit
          </Button>
          <Button variant="primary" disabledReason={blocked} onClick={() => askRerun(step.id)}>
            ↻ Rerun (cascade)
          </Button>
        </>
      )}
    </div>
  );
}

function StepDialog({ step, tab }: { step: StepStatus; tab: StepTab }): ReactElement {
  const output = useQuery("getStepOutput", { stepId: step.id }, usePublishedRunId());
  const rejects = output.value?.rejects ?? 0;
  const tabs: Tab<StepTab>[] = [
    { id: "overview", label: "Overview", content: <OverviewTab step={step} output={output.value} /> },
    {
      id: "output",
      label: "Output",
      content: (
        <Loaded query={output}>
          {(held) => <OutputTab key={held?.runId} stepId={step.id} output={held} />}
        </Loaded>
      ),
    },
    {
      id: "rejects",
      label: <>Rejected rows {rejects > 0 && <Badge tone="warning">{formatCompact(rejects)}</Badge>}</>,
      content: (
        <Loaded query={output}>{(held) => <RejectsTab key={held?.runId} step={step} output={held} />}</Loaded>
      ),
    },
    { id: "mapping", label: "Mapping", content: <MappingTab step={step} /> },
    { id: "sql", label: "Plan", content: <PlanTab stepId={step.id} /> },
    { id: "runs", label: "Past runs", content: <PastRunsTab step={step} /> },
  ];
  const offered = TABS_OF[step.kind];
  return (
    <Dialog
      size="large"
      flush
      title={step.id}
      description={step.kind === "etl_map" ? step.description : AUTOMATION[step.kind]}
      actions={<Actions step={step} />}
      onClose={closeStep}
    >
      <Tabs
        label="About this step"
        tabs={tabs.filter(({ id }) => offered.includes(id))}
        value={offered.includes(tab) ? tab : "overview"}
        onChange={(next) => openStep(step.id, next)}
      />
    </Dialog>
  );
}

export function StepModal(): ReactElement | null {
  const open = useApp((state) => state.openStep);
  const step = useStep(open?.id);
  return open && step ? <StepDialog key={step.id} step={step} tab={open.tab} /> : null;
}
