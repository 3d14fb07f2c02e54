import type { ReactElement } from "react";
import { ChecksView } from "../quality/checks-view.tsx";
import { showQuality } from "../store/actions.ts";
import { type QualityTab, useApp } from "../store/store.ts";
import { ChangesView } from "../trust/changes-view.tsx";
import { FlowView } from "../trust/flow-view.tsx";
import { PicturesView } from "../trust/pictures-view.tsx";
import { ReportButton } from "../trust/report-button.tsx";
import { UnmappedView } from "../trust/unmapped-view.tsx";
import { type Tab, Tabs } from "../ui/tabs.tsx";

const VIEWS: Tab<QualityTab>[] = [
  { id: "checks", label: "Checks", content: <ChecksView /> },
  { id: "flow", label: "Where rows went", content: <FlowView /> },
  { id: "unmapped", label: "Unmapped codes", content: <UnmappedView /> },
  { id: "changes", label: "What changed", content: <ChangesView /> },
  { id: "pictures", label: "Pictures", content: <PicturesView /> },
];

export function QualityMode(): ReactElement {
  const tab = useApp((state) => state.qualityTab);
  return (
    <Tabs label="Quality views" tabs={VIEWS} value={tab} onChange={showQuality} actions={<ReportButton />} />
  );
}
