import { Waypoints } from "lucide-react";
import { type ReactElement, useState } from "react";
import { outcomeColour } from "../../shared/charts/flow.ts";
import { type FileFlow, type Flow, type Outcome, rowsWith } from "../../shared/model/lineage.ts";
import { useQuery } from "../client/use-query.ts";
import { Badge } from "../ui/badge.tsx";
import { formatCount } from "../ui/format.ts";
import { Card, Page, Stats } from "../ui/layout.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { FileDetail } from "./file-detail.tsx";
import { OfPublished, OutdatedNotice, useRevision } from "./published.tsx";
import "./lineage.css";

const PAGE_SIZE = 20;
const UNREAD_SHOWN = 200;

const SHARES: { header: string; kinds: Outcome["kind"][] }[] = [
  { header: "Written", kinds: ["written"] },
  { header: "Filtered", kinds: ["filtered", "superseded", "excluded"] },
  { header: "Grouped or joined", kinds: ["grouped", "joined"] },
  { header: "Rejected", kinds: ["rejected"] },
];

function Shares({ read, outcomes }: FileFlow): ReactElement {
  if (read === null) return <Badge tone="warning">changed since</Badge>;
  return (
    <div className="flow-shares">
      {outcomes.map((outcome) => (
        <span
          key={outcome.kind + outcome.tables}
          style={{ flexGrow: outcome.rows, background: outcomeColour(outcome) }}
        />
      ))}
    </div>
  );
}

const COLUMNS: Column<FileFlow>[] = [
  { header: "File", cell: ({ file }) => file },
  { header: "Outcomes", cell: (flow) => <Shares {...flow} /> },
  { header: "Read", numeric: true, cell: ({ read }) => (read === null ? "–" : formatCount(read)) },
  ...SHARES.map(({ header, kinds }) => ({
    header,
    numeric: true,
    cell: ({ read, outcomes }: FileFlow) => (read === null ? "–" : formatCount(rowsWith(outcomes, ...kinds))),
  })),
];

function Files(flow: Flow): ReactElement {
  const { unreadFiles, outdated, runId } = flow;
  const [chosen, setChosen] = useState<string>();
  const [offset, setOffset] = useState(0);
  const files = flow.files.toSorted(
    (a, b) => rowsWith(b.outcomes, "written") - rowsWith(a.outcomes, "written"),
  );
  const shown = files.find(({ file }) => file === chosen) ?? files[0];
  const outcomes = files.flatMap((each) => each.outcomes);
  const stats = SHARES.map(({ header, kinds }) => {
    const rows = rowsWith(outcomes, ...kinds);
    return {
      label: header,
      value: formatCount(rows),
      tone: header === "Rejected" && rows ? ("danger" as const) : undefined,
    };
  });
  const paged = files.length > PAGE_SIZE;
  return (
    <Page
      title="Where rows went"
      description={`Every source row of the CDM that run ${runId} published, counted once.`}
    >
      <OutdatedNotice outdated={outdated}>
        The counts are those of the published CDM. A file that has changed since cannot be counted.
      </OutdatedNotice>
      <Stats
        stats={[
          { label: "Read", value: formatCount(files.reduce((sum, { read }) => sum + (read ?? 0), 0)) },
          ...stats,
        ]}
      />
      <div className="flow-files">
        <Table
          label="Source files"
          columns={COLUMNS}
          rows={paged ? files.slice(offset, offset + PAGE_SIZE) : files}
          rowKey={({ file }) => file}
          onSelect={({ file }) => setChosen(file)}
          isSelected={(each) => each === shown}
          paging={
            paged ? { offset, pageSize: PAGE_SIZE, total: files.length, onOffset: setOffset } : undefined
          }
          empty="No step reads a file."
        />
      </div>
      {shown && <FileDetail key={shown.file} flow={shown} />}
      {unreadFiles.length > 0 && (
        <Card title="Files that no step reads">
          <div className="row wrap">
            {unreadFiles.slice(0, UNREAD_SHOWN).map((file) => (
              <Badge key={file}>{file}</Badge>
            ))}
            {unreadFiles.length > UNREAD_SHOWN &&
              `and ${formatCount(unreadFiles.length - UNREAD_SHOWN)} more`}
          </div>
        </Card>
      )}
    </Page>
  );
}

export function FlowView(): ReactElement {
  const query = useQuery("getFlow", {}, useRevision());
  return (
    <OfPublished query={query} icon={Waypoints} label="Following the rows…">
      {(flow) => <Files {...flow} />}
    </OfPublished>
  );
}
