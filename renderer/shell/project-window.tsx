import { History, LoaderCircle, PencilRuler, ShieldCheck, Workflow } from "lucide-react";
import { lazy, type ReactElement } from "react";
import type { ProjectSummary } from "../../shared/contract/session.ts";
import { RunMode } from "../graph/run-mode.tsx";
import { StepModal } from "../step/step-modal.tsx";
import { showMode } from "../store/actions.ts";
import { type Mode, useApp } from "../store/store.ts";
import { type Tab, Tabs } from "../ui/tabs.tsx";
import { Banners } from "./banners.tsx";
import { Header } from "./header.tsx";

const DesignMode = lazy(async () => ({ default: (await import("../design/design-mode.tsx")).DesignMode }));
const QualityMode = lazy(async () => ({ default: (await import("./quality-mode.tsx")).QualityMode }));
const HistoryMode = lazy(async () => ({ default: (await import("../runs/history-mode.tsx")).HistoryMode }));

/** Shows, from every mode, that a run is in flight. */
function RunLabel(): ReactElement {
  const inFlight = useApp((state) => state.status?.activeRun?.orphaned === false);
  return <>{inFlight ? <LoaderCircle className="spin" /> : <Workflow />}Run</>;
}

const MODES: Tab<Mode>[] = [
  { id: "run", label: <RunLabel />, content: <RunMode /> },
  { id: "design", label: "Design", icon: PencilRuler, content: <DesignMode /> },
  { id: "quality", label: "Quality", icon: ShieldCheck, content: <QualityMode /> },
  { id: "history", label: "History", icon: History, content: <HistoryMode /> },
];

export function ProjectWindow({ project }: { project: ProjectSummary }): ReactElement {
  const mode = useApp((state) => state.mode);
  return (
    <>
      <Tabs
        label="Mode"
        tabs={MODES}
        value={mode}
        onChange={showMode}
        bar={(modes) => (
          <>
            <Header project={project} modes={modes} />
            <Banners />
          </>
        )}
      />
      <StepModal />
    </>
  );
}
