import { type ReactElement, type ReactNode, useState } from "react";
import { flowChart } from "../../shared/charts/flow.ts";
import { type FileFlow, rowsWith } from "../../shared/model/lineage.ts";
import { useQuery } from "../client/use-query.ts";
import { openStep } from "../store/actions.ts";
import type { StepTab } from "../store/store.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { plural } from "../ui/format.ts";
import { Card, Facts } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { countText, SourceRowsTable, useRevision } from "./published.tsx";

const PAGE_SIZE = 50;

function UntakenDialog({
  file,
  total,
  onClose,
}: {
  file: string;
  total: number;
  onClose(): void;
}): ReactElement {
  const [offset, setOffset] = useState(0);
  const query = useQuery("pageUntaken", { file, offset, limit: PAGE_SIZE }, useRevision());
  const paging = { offset, pageSize: PAGE_SIZE, total, onOffset: setOffset };
  return (
    <Dialog
      title={`Rows of ${file} that no step took`}
      description="They were neither written nor rejected. Only the columns that the mappings read are shown."
      size="large"
      onClose={onClose}
    >
      <Loaded query={query}>
        {(rows) => <SourceRowsTable {...rows} label="Source rows" paging={paging} />}
      </Loaded>
    </Dialog>
  );
}

function stepLinks(ids: string[], tab: StepTab): ReactNode {
  return (
    ids.length > 0 && (
      <span className="row wrap">
        {ids.map((id) => (
          <LinkButton key={id} onClick={() => openStep(id, tab)}>
            {id}
          </LinkButton>
        ))}
      </span>
    )
  );
}

export function FileDetail({ flow }: { flow: FileFlow }): ReactElement {
  const { file, read, outcomes, targets, partlyRejected, unreadColumns } = flow;
  const [listing, setListing] = useState(false);
  const untaken = rowsWith(outcomes, "filtered", "grouped", "joined");
  const action = untaken > 0 && (
    <Button size="small" onClick={() => setListing(true)}>
      Show the {plural(untaken, "row")} that no step took
    </Button>
  );
  const made = targets.map(({ table, stepId, rows }) => (
    <li key={table + stepId}>
      {plural(rows, "row")} of {table}, by{" "}
      <LinkButton onClick={() => openStep(stepId, "output")}>{stepId}</LinkButton>
    </li>
  ));
  return (
    <Card title={file} actions={action}>
      {read === null && (
        <p>This file is not as the published steps read it. Its rows can be counted again after a re-run.</p>
      )}
      {read === 0 && <p>This file has no rows.</p>}
      {outcomes.length > 0 && flowChart(file, read, outcomes, countText)}
      <Facts
        facts={{
          "Made from it": made.length > 0 && <ul className="plain-list">{made}</ul>,
          "Rejected by": stepLinks(flow.rejectedBy, "rejects"),
          "Partly rejected":
            partlyRejected > 0 && `${plural(partlyRejected, "row")} that one map wrote and another rejected`,
          "Joined or grouped by": stepLinks(flow.consultedBy, "mapping"),
          "Columns no step reads": unreadColumns.length > 0 && <code>{unreadColumns.join(", ")}</code>,
        }}
      />
      {listing && <UntakenDialog file={file} total={untaken} onClose={() => setListing(false)} />}
    </Card>
  );
}
