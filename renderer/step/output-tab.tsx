import { Table2 } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import type { OutputPage, StepOutputSummary } from "../../shared/contract/step.ts";
import { useQuery } from "../client/use-query.ts";
import { RowOrigin } from "../lineage/row-origin.tsx";
import { Boundary } from "../ui/boundary.tsx";
import { formatCount } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";

export const PAGE_SIZE = 50;

type Row = OutputPage["rows"][number];

export function NothingPublished(): ReactElement {
  return (
    <EmptyState icon={Table2} title="The CDM holds nothing from this step">
      Its rows can be looked at here once a run with it has been published.
    </EmptyState>
  );
}

function conceptIds(page: OutputPage | undefined): { ids: number[] } | null {
  const values = page?.rows.flatMap((row) =>
    row.filter((value, index) => value && page.fields[index]?.concept),
  );
  return values?.length ? { ids: [...new Set(values.map(Number))] } : null;
}

function Rows({
  stepId,
  table,
  allFields,
}: {
  stepId: string;
  table: string;
  allFields: boolean;
}): ReactElement {
  const [offset, setOffset] = useState(0);
  const [selectedId, setSelectedId] = useState<string | null>();
  const page = useQuery("pageStepOutput", { stepId, table, offset, limit: PAGE_SIZE });
  // Asked for apart, so that the rows never wait for a vocabulary to be indexed.
  const names = useQuery("nameConcepts", conceptIds(page.value));

  function withName(id: string | null | undefined): ReactNode {
    const name = id === "0" ? "No matching concept" : id && names.value?.[Number(id)];
    if (!name) return id;
    return (
      <span title={name}>
        <span className="numeric muted">{id}</span> {name}
      </span>
    );
  }

  const columnsOf = ({ fields }: OutputPage): Column<Row>[] =>
    fields.flatMap(({ name, numeric, concept, filled }, index) =>
      filled || allFields
        ? {
            header: name,
            numeric: numeric && !concept,
            cell: (row) => (concept ? withName(row[index]) : row[index]),
          }
        : [],
    );

  return (
    <Loaded query={page}>
      {(found) => (
        <>
          {names.problem && (
            <Notice tone="warning">Concept names are not shown. {names.problem.message}</Notice>
          )}
          <Table
            label={`Rows of ${table}`}
            columns={columnsOf(found)}
            rows={found.rows}
            empty="The step wrote no rows to this table."
            onSelect={found.hasIds ? ([id]) => setSelectedId(id === selectedId ? null : id) : undefined}
            isSelected={([id]) => id === selectedId}
            paging={{ offset, pageSize: PAGE_SIZE, total: found.total, onOffset: setOffset }}
          />
          {selectedId && (
            <div className="step-row-origin">
              <Boundary>
                <RowOrigin key={selectedId} table={table} rowId={Number(selectedId)} />
              </Boundary>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

export function OutputTab({
  stepId,
  output,
}: {
  stepId: string;
  output: StepOutputSummary | null;
}): ReactElement {
  const [chosen, setChosen] = useState<string>();
  const [allFields, setAllFields] = useState(false);
  const table = chosen ?? output?.tables[0]?.name;
  if (!output || !table) return <NothingPublished />;
  return (
    <div className="step-tab step-tab-filled">
      <div className="row wrap">
        {output.tables.map(({ name, rows }) => (
          <button
            key={name}
            type="button"
            className="chip"
            aria-pressed={name === table}
            onClick={() => setChosen(name)}
          >
            {name} <span className="muted numeric">{formatCount(rows)}</span>
          </button>
        ))}
        <span className="grow muted">From run {output.runId}. Select a row to see where it came from.</span>
        <label className="row">
          <input
            type="checkbox"
            checked={allFields}
            onChange={(event) => setAllFields(event.target.checked)}
          />
          Show unmapped fields
        </label>
      </div>
      <Rows key={table} stepId={stepId} table={table} allFields={allFields} />
    </div>
  );
}
