import { Undo2 } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import {
  type Diff,
  describeAltered,
  describeRenumberedPeople,
  type Example,
  type TableDiff,
} from "../../shared/model/diff.ts";
import { describePlace, type StoredRow } from "../../shared/model/lineage.ts";
import { RowOriginDialog } from "../lineage/row-origin.tsx";
import { askRestore } from "../store/actions.ts";
import { whyNoRestore } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { type Column, Table } from "../ui/table.tsx";
import "./diff.css";

const TONES = { added: "success", removed: "danger", changed: "warning" } as const;

const tally = (header: string, kind: Example["kind"]): Column<TableDiff> => ({
  header,
  numeric: true,
  cell: (table) => (table[kind] > 0 ? <Badge tone={TONES[kind]}>{formatCount(table[kind])}</Badge> : "0"),
});

const TABLE_COLUMNS: Column<TableDiff>[] = [
  { header: "Table", cell: ({ table }) => table },
  { header: "Before", numeric: true, cell: ({ before }) => formatCount(before) },
  { header: "After", numeric: true, cell: ({ after }) => formatCount(after) },
  tally("Added", "added"),
  tally("Removed", "removed"),
  tally("Changed", "changed"),
  { header: "Renumbered", numeric: true, cell: ({ renumbered }) => formatCount(renumbered) },
  { header: "In columns", wrap: true, cell: ({ columns }) => columns.map(({ name }) => name).join(", ") },
];

const orEmpty = (value: string | null): ReactNode => value ?? <em>empty</em>;

function Values({ kind, fields }: Example): ReactElement {
  return (
    <div className="diff-values">
      {fields.map(({ name, before, after }) => (
        <span key={name}>
          <span className="muted">{name}</span>{" "}
          {kind === "changed" ? (
            <>
              <del>{orEmpty(before)}</del> → <ins>{orEmpty(after)}</ins>
              {before === after && " (now another row's id)"}
            </>
          ) : (
            (before ?? after)
          )}
        </span>
      ))}
    </div>
  );
}

const EXAMPLE_COLUMNS: Column<Example>[] = [
  { header: "Row", cell: ({ kind }) => <Badge tone={TONES[kind]}>{kind}</Badge> },
  { header: "Id", numeric: true, cell: ({ id }) => id },
  { header: "From", cell: describePlace },
  { header: "Values", wrap: true, cell: (example) => <Values {...example} /> },
];

export function describeSides({ runId, previousRunId }: Diff): string {
  if (previousRunId === null) return `Run ${runId} was the first publish, so every row is new.`;
  return `What run ${runId} published, against the CDM of run ${previousRunId}. New ids alone are no change.`;
}

export function RestoreButton(): ReactElement {
  const blocked = useApp((state) => whyNoRestore(state.status));
  return (
    <Button icon={Undo2} disabledReason={blocked} onClick={askRestore}>
      Restore the previous CDM…
    </Button>
  );
}

export function Changes({ tables, renumbered, renumberedPeople, altered }: Diff): ReactElement {
  const [chosen, setChosen] = useState<string>();
  const [opened, setOpened] = useState<StoredRow | null>(null);
  const shown = tables.find(({ table }) => table === chosen) ?? tables[0];
  return (
    <>
      {altered.length > 0 && <Notice tone="warning">{describeAltered(altered)}</Notice>}
      {renumberedPeople > 0 && <Notice tone="warning">{describeRenumberedPeople(renumberedPeople)}</Notice>}
      {shown ? (
        <Table
          label="Tables that changed"
          columns={TABLE_COLUMNS}
          rows={tables}
          rowKey={({ table }) => table}
          onSelect={({ table }) => setChosen(table)}
          isSelected={(table) => table === shown}
        />
      ) : (
        <Notice tone="success">No row changed.</Notice>
      )}
      {renumbered.length > 0 && (
        <p className="muted">Only ids or the order of rows differ in {renumbered.join(", ")}.</p>
      )}
      {shown && (
        <Card
          title={`Examples from ${shown.table}`}
          description={shown.columns
            .map(({ name, rows }) => `${name} differs in ${plural(rows, "row")}.`)
            .concat("Select a row to see where it came from.")
            .join(" ")}
        >
          <Table
            label="Examples"
            columns={EXAMPLE_COLUMNS}
            rows={shown.examples}
            onSelect={({ stored }) => setOpened(stored)}
          />
          {opened && <RowOriginDialog stored={opened} onClose={() => setOpened(null)} />}
        </Card>
      )}
    </>
  );
}
