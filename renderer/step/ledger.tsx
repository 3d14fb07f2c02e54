import type { ReactElement } from "react";
import type { Ledger as Counts, MapLedger } from "../../shared/model/run.ts";
import { formatCount } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { type Column, Table } from "../ui/table.tsx";

const OUTCOMES = [
  { count: "written", header: "Written", tone: "success" },
  { count: "filtered", header: "Filtered", tone: "neutral" },
  { count: "rejected", header: "Rejected", tone: "danger" },
  { count: "excluded", header: "Excluded", tone: "warning" },
] as const;

/** Shown only when some map has any. */
const OTHER_COUNTS = [
  { count: "added", header: "Added", meaning: "further rows made from one source row" },
  { count: "cut", header: "Cut", meaning: "values shortened to fit their field" },
  { count: "raised", header: "Raised", meaning: "rows with a value raised to its not_before" },
  { count: "missed", header: "Missed", meaning: "rows with a key that a lookup or join did not find" },
  {
    count: "superseded",
    header: "Superseded",
    meaning: "rows of a delta that a later one replaced, which are not read",
  },
  {
    count: "deleted",
    header: "Deleted",
    meaning: "rows of a delta that delete their key, which are not read",
  },
] as const;

function countColumn({ count, header }: { count: keyof Counts; header: string }): Column<MapLedger> {
  return { header, numeric: true, cell: (map) => formatCount(map[count] ?? 0) };
}

function Shares({ map }: { map: MapLedger }): ReactElement {
  return (
    <div className="ledger-shares">
      {OUTCOMES.filter(({ count }) => map[count]).map(({ count, header, tone }) => (
        <span key={count} data-tone={tone} title={header} style={{ flexGrow: map[count] }} />
      ))}
    </div>
  );
}

export function Ledger({ runId, maps }: { runId: number | null; maps: MapLedger[] }): ReactElement {
  const otherCounts = OTHER_COUNTS.filter(({ count }) => maps.some((map) => map[count]));
  const outcomes = OUTCOMES.filter(({ count }) => maps.some((map) => count in map));
  const columns: Column<MapLedger>[] = [
    { header: "From", cell: (map) => map.from },
    { header: "To", cell: (map) => map.to },
    { header: "Share", cell: (map) => <Shares map={map} /> },
    ...[{ count: "read", header: "Read" } as const, ...outcomes, ...otherCounts].map(countColumn),
  ];
  const notes = otherCounts.map(({ header, meaning }) => ` ${header}: ${meaning}.`).join("");
  return (
    <Card
      title={`Row ledger of run ${runId}`}
      description={`Read = ${outcomes.map(({ count }) => count).join(" + ")}.${notes}`}
    >
      <Table label="Row ledger" columns={columns} rows={maps} />
    </Card>
  );
}
