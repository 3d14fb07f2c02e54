import { Plus, ScanSearch } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { InputColumn, ValueCount } from "../../shared/model/design.ts";
import { useQuery } from "../client/use-query.ts";
import { Button } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Page } from "../ui/layout.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { ProgressBar } from "../ui/progress-bar.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { formatShare } from "./forms/column-profile.tsx";
import { useFilesRevision } from "./mapping/context.ts";

const PAGE_SIZE = 100;
/** A file up to this size is profiled whole without asking. */
const QUICK_BYTES = 5 * 2 ** 20;

/** Where no value repeats, as in an id, two examples say as much as ten. */
const commonest = (values: ValueCount[]): ValueCount[] =>
  values[0]?.count === 1 ? values.slice(0, 2) : values;

const COLUMNS: Column<InputColumn>[] = [
  { header: "Column", cell: ({ name }) => <span className="mono">{name}</span> },
  {
    header: "Filled",
    cell: ({ name, profile }) => (
      <div className="design-fill">
        <ProgressBar label={`Share of ${name} that is filled`} fraction={profile?.fillRate ?? 0} />
        {formatShare(profile?.fillRate ?? 0)}
      </div>
    ),
  },
  { header: "Distinct", numeric: true, cell: ({ profile }) => formatCount(profile?.distinct ?? 0) },
  {
    header: "Commonest values",
    wrap: true,
    cell: ({ profile }) => (
      <div className="design-commonest">
        {commonest(profile?.frequent ?? []).map(({ value, count }) => (
          <span key={value} title={value}>
            <span className="truncate">{value}</span>{" "}
            <span className="muted numeric">{formatCount(count)}</span>
          </span>
        ))}
      </div>
    ),
  },
];

export function SourcePage({
  name,
  bytes,
  onMap,
}: {
  name: string;
  bytes: number;
  onMap(): void;
}): ReactElement {
  const [whole, setWhole] = useState(bytes <= QUICK_BYTES);
  const [filter, setFilter] = useState("");
  const [offset, setOffset] = useState(0);
  const profile = useQuery(
    "profileInput",
    { keys: { from: name }, drafts: {}, depth: whole ? "whole" : "sample" },
    useFilesRevision(),
  );
  const found = profile.value;
  const rows = found && plural(found.rows ?? 0, "row");
  const shown = found?.columns.filter((column) => column.name.includes(filter.trim().toLowerCase())) ?? [];
  return (
    <Page
      title={name}
      description={
        found &&
        `${plural(found.columns.length, "column")}. ${found.complete ? `All ${rows}` : `Only the first ${rows}`} profiled.`
      }
      actions={
        <>
          <input
            className="input"
            type="search"
            placeholder="Filter"
            aria-label="Filter columns"
            value={filter}
            onChange={(event) => {
              setFilter(event.target.value);
              setOffset(0);
            }}
          />
          {found?.complete === false && (
            <Button icon={ScanSearch} busy={profile.loading} onClick={() => setWhole(true)}>
              Profile every row
            </Button>
          )}
          <Button variant="primary" icon={Plus} onClick={onMap}>
            Map this source
          </Button>
        </>
      }
    >
      <Loaded query={profile} label="Profiling…">
        {({ malformed }) => (
          <>
            {malformed > 0 && (
              <Notice tone="warning">
                {plural(malformed, "line has", "lines have")} the wrong number of fields, and will be problem
                rows.
              </Notice>
            )}
            <Table
              label={`Columns of ${name}`}
              columns={COLUMNS}
              rows={shown.slice(offset, offset + PAGE_SIZE)}
              empty="No column matches."
              paging={
                shown.length > PAGE_SIZE
                  ? { offset, pageSize: PAGE_SIZE, total: shown.length, onOffset: setOffset }
                  : undefined
              }
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
