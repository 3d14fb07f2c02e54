import type { ReactElement } from "react";
import { ChangesView } from "../diff/changes-view.tsx";
import { FlowView } from "../lineage/flow-view.tsx";
import { ChecksView } from "../quality/checks-view.tsx";
import { PicturesView } from "../report/pictures-view.tsx";
import { ReportButton } from "../report/report-button.tsx";
import { showQuality } from "../store/actions.ts";
import { type QualityTab, useApp } from "../store/store.ts";
import { type Tab, Tabs } from "../ui/tabs.tsx";
import { UnmappedView } from "../unmapped/unmapped-view.tsx";
import { ImpactView } from "../vocabulary-impact/impact-view.tsx";

const VIEWS: Tab<QualityTab>[] = [
  { id: "checks", label: "Checks", content: <ChecksView /> },
  { id: "flow", label: "Where rows went", content: <FlowView /> },
  { id: "unmapped", label: "Unmapped codes", content: <UnmappedView /> },
  { id: "changes", label: "What changed", content: <ChangesView /> },
  { id: "pictures", label: "Pictures", content: <PicturesView /> },
  { id: "vocabulary", label: "New vocabulary", content: <ImpactView /> },
];

export function QualityMode(): ReactElement {
  const tab = useApp((state) => state.qualityTab);
  return (
    <Tabs label="Quality views" tabs={VIEWS} value={tab} onChange={showQuality} actions={<ReportButton />} />
  );
}
