import { Download, Tags } from "lucide-react";
import { type ReactElement, useState } from "react";
import { coverageChart } from "../../shared/charts/pictures.ts";
import type { UnmappedCode } from "../../shared/model/unmapped.ts";
import { call } from "../client/client.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { countText, OfPublished, OutdatedNotice, useRevision } from "../lineage/published.tsx";
import { SaveDialog } from "../report/save-dialog.tsx";
import { reporting } from "../store/actions.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { TextField } from "../ui/field.tsx";
import { formatCount } from "../ui/format.ts";
import { Card, Page, Stats } from "../ui/layout.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";
import { LocalConceptDialog } from "./local-concept-dialog.tsx";
import { CodePicker, PicksCard } from "./picks-card.tsx";
import "./unmapped.css";

const PAGE_SIZE = 25;

const COLUMNS: Column<UnmappedCode>[] = [
  { header: "Rows", numeric: true, cell: ({ rows }) => formatCount(rows) },
  { header: "Left out", numeric: true, cell: ({ leftOut }) => formatCount(leftOut) },
  { header: "System", cell: ({ system }) => system },
  { header: "Code", cell: ({ code }) => <code>{code}</code> },
  { header: "Description", wrap: true, cell: ({ description }) => description },
  { header: "Written to", cell: ({ tables }) => tables.join(", ") },
];

function ExportDialog({ onClose }: { onClose(): void }): ReactElement {
  const action = useAction("exportUnmapped");
  return (
    <SaveDialog
      title="Export for Usagi"
      description="Every code that is still to be mapped, with its description and frequency, for Usagi's Import codes."
      name="unmapped.csv"
      action={action}
      save={(path) => action.run({ path })}
      onClose={onClose}
    />
  );
}

export function UnmappedView(): ReactElement {
  const [range, setRange] = useState({ search: "", offset: 0 });
  const query = useQuery("pageUnmapped", { ...range, limit: PAGE_SIZE }, useRevision());
  const [picking, setPicking] = useState<UnmappedCode | null>(null);
  const [naming, setNaming] = useState<UnmappedCode | null>(null);
  const [saving, setSaving] = useState<UnmappedCode | null>(null);
  const [exporting, setExporting] = useState(false);

  async function save(entry: UnmappedCode, concept: { id: number; name: string }): Promise<void> {
    const { system, code } = entry;
    setSaving(entry);
    const saved = await reporting(
      "The concept was not saved",
      call("pickConcept", { system, code, conceptId: concept.id }),
    );
    setSaving(null);
    if (saved.ok) toast(`${code} now maps to ${concept.name}, in ${saved.value.codeMaps.join(" and ")}`);
  }

  const actions: Column<UnmappedCode> = {
    header: "Concept",
    cell: (entry) => (
      <span className="row">
        <Button
          size="small"
          aria-label={`Pick a concept for ${entry.code}`}
          busy={saving === entry}
          onClick={() => setPicking(entry)}
        >
          Pick…
        </Button>
        <Button
          size="small"
          variant="ghost"
          aria-label={`Make a local concept for ${entry.code}`}
          hint="Make a concept of this site's own, where the vocabulary has none that fits."
          onClick={() => setNaming(entry)}
        >
          New…
        </Button>
        {entry.settled ? (
          <Badge>settled as none</Badge>
        ) : (
          <Button
            size="small"
            variant="ghost"
            aria-label={`${entry.code} has no concept`}
            hint="Record in the code map that this code has no concept."
            onClick={() => save(entry, { id: 0, name: "no concept" })}
          >
            None
          </Button>
        )}
      </span>
    ),
  };

  return (
    <OfPublished query={query} icon={Tags} label="Looking up the codes…">
      {({ totals, matching, codes, coverage, outdated }) => (
        <Page
          title="Unmapped codes"
          description="Codes for which the vocabulary and the code maps have no concept, commonest first. A row counts once for each such code."
          actions={
            <Button
              icon={Download}
              disabledReason={totals.codes ? null : "There are no codes to export."}
              onClick={() => setExporting(true)}
            >
              Export for Usagi…
            </Button>
          }
        >
          <OutdatedNotice outdated={outdated}>
            The list goes by today's mappings and code maps. The CDM and its coverage follow after a re-run.
          </OutdatedNotice>
          <Stats
            stats={[
              { label: "Codes", value: formatCount(totals.codes) },
              { label: "Rows written without a concept", value: formatCount(totals.rows) },
              {
                label: "Rows left out of the CDM",
                value: formatCount(totals.leftOut),
                tone: totals.leftOut ? "warning" : undefined,
              },
            ]}
          />
          <div className="unmapped-search">
            <TextField
              label="Search"
              type="search"
              maxLength={500}
              value={range.search}
              onChange={(search) => setRange({ search, offset: 0 })}
            />
          </div>
          <Table
            label="Unmapped codes"
            columns={[...COLUMNS, actions]}
            rows={codes}
            rowKey={({ system, code }) => JSON.stringify([system, code])}
            paging={{
              offset: range.offset,
              pageSize: PAGE_SIZE,
              total: matching,
              onOffset: (offset) => setRange({ ...range, offset }),
            }}
            empty={totals.codes > 0 ? "No code matches." : "Every code that a 'concept' looks up has one."}
          />
          <PicksCard search={range.search} />
          <Card title="Coverage by domain" description="Published rows that have a concept.">
            {coverageChart(coverage, countText)}
          </Card>
          {exporting && <ExportDialog onClose={() => setExporting(false)} />}
          {naming && <LocalConceptDialog entry={naming} onClose={() => setNaming(null)} />}
          {picking && (
            <CodePicker
              entry={picking}
              onPick={(concept) => save(picking, concept)}
              onClose={() => setPicking(null)}
            />
          )}
        </Page>
      )}
    </OfPublished>
  );
}
