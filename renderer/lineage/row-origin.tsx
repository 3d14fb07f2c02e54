import { type ReactElement, type ReactNode, useState } from "react";
import {
  type DerivedFrom,
  describePlace,
  type LinkedRow,
  type RowOrigin as Origin,
  type SourceRows,
  type StoredRow,
} from "../../shared/model/lineage.ts";
import { useQuery } from "../client/use-query.ts";
import { Dialog } from "../ui/dialog.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { useRevision } from "./published.tsx";
import "./lineage.css";

const INPUT_COLUMNS: Column<LinkedRow>[] = [
  { header: "Table", cell: ({ table }) => table },
  { header: "Id", numeric: true, cell: ({ id }) => id },
  { header: "Date", cell: ({ date }) => date },
  { header: "Source", cell: describePlace },
];

function DerivedInputs({ total, rows, children }: DerivedFrom & { children: ReactNode }): ReactElement {
  const [opened, setOpened] = useState<StoredRow | null>(null);
  return (
    <>
      <p>
        {children}
        {total > rows.length && ` The first ${formatCount(rows.length)} are listed.`} Select one for its
        source.
      </p>
      <Table
        label="Derived from"
        columns={INPUT_COLUMNS}
        rows={rows}
        onSelect={({ stored }) => setOpened(stored)}
      />
      {opened && <RowOriginDialog stored={opened} onClose={() => setOpened(null)} />}
    </>
  );
}

/** Wrapped rather than in columns, so that a wide row can be read without scrolling. */
function SourceValues({ columns, rows: [row] }: SourceRows): ReactElement {
  return (
    <dl className="source-values">
      {columns.map((name, position) => (
        <div key={name}>
          <dt className="muted">{name}</dt>
          <dd>{row?.values[position] ?? <em className="muted">empty</em>}</dd>
        </div>
      ))}
    </dl>
  );
}

function Source(origin: Origin): ReactElement {
  const { table, id, stepId, runId, file, grouped, source, derivedFrom } = origin;
  const name = id === null ? `This row of ${table}` : `${table} ${id}`;
  const writer = `${stepId} in run ${runId}`;
  if (derivedFrom) {
    const inputs =
      table === "observation_period"
        ? "its person, any death, and the events on its first and last days"
        : plural(derivedFrom.total, "row");
    return (
      <DerivedInputs {...derivedFrom}>
        {name} was derived in run {runId} from {inputs}.
      </DerivedInputs>
    );
  }
  if (file === null)
    return (
      <p>
        {name} was written by {writer}, and comes from no one source row.
      </p>
    );
  return (
    <>
      <p>
        {name} was written by {writer}, from {grouped && "a group of rows that starts at "}
        <strong>{describePlace(origin)}</strong>.
      </p>
      {source ? (
        <SourceValues {...source} />
      ) : (
        <Notice tone="warning">
          {file} is no longer as run {runId} read it, so that row's line and values cannot be shown.
        </Notice>
      )}
    </>
  );
}

export function RowOrigin({ stored }: { stored: StoredRow }): ReactElement {
  const query = useQuery("traceRow", stored, useRevision());
  return (
    <section className="stack" aria-label="Where this row came from">
      <Loaded query={query}>
        {(origin) => (origin ? <Source {...origin} /> : <p>The CDM no longer holds this row.</p>)}
      </Loaded>
    </section>
  );
}

/** `children` come first, for anything that the opener must say about the row. */
export function RowOriginDialog(props: {
  stored: StoredRow | null;
  onClose(): void;
  children?: ReactNode;
}): ReactElement {
  return (
    <Dialog title="Where this row came from" size="medium" onClose={props.onClose}>
      {props.children}
      {props.stored && <RowOrigin stored={props.stored} />}
    </Dialog>
  );
}
