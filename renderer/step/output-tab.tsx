import { Table2 } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import type { OutputFilter, OutputPage, StepOutputSummary } from "../../shared/contract/step.ts";
import type { StoredRow } from "../../shared/model/lineage.ts";
import { call } from "../client/client.ts";
import { useQuery } from "../client/use-query.ts";
import { RowOrigin } from "../lineage/row-origin.tsx";
import { usePublishedRunId } from "../store/store.ts";
import { Boundary } from "../ui/boundary.tsx";
import { formatCount } from "../ui/format.ts";
import { Notice } from "../ui/problem-view.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { OutputSearch } from "./output-search.tsx";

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
  const values = page?.rows.flatMap(({ values }) =>
    values.filter((value, index) => value && page.fields[index]?.concept),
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
  const [filter, setFilter] = useState<OutputFilter>();
  const [selected, setSelected] = useState<StoredRow | null>(null);
  const [notFound, setNotFound] = useState<string | null>(null);
  const page = useQuery(
    "pageStepOutput",
    { stepId, table, filter, offset, limit: PAGE_SIZE },
    usePublishedRunId(),
  );
  // Concept names are fetched separately, so that the rows never wait for a vocabulary to be indexed.
  const names = useQuery("nameConcepts", conceptIds(page.value));

  const isSelected = ({ stored }: Row): boolean =>
    stored.part === selected?.part && stored.index === selected.index;

  function applyFilter(wanted: OutputFilter | undefined): void {
    setFilter(wanted);
    setOffset(0);
    setSelected(null);
    setNotFound(null);
  }

  async function goTo(id: string): Promise<void> {
    const result = await call("findRow", { table, id });
    applyFilter(undefined);
    if (!result.ok) return setNotFound(result.problem.message);
    const found = result.value;
    if (!found) return setNotFound(`No row of ${table} has the id ${id}.`);
    if (found.stepId !== stepId)
      return setNotFound(`${table} ${id} was written by the step ${found.stepId}.`);
    setOffset(found.position - (found.position % PAGE_SIZE));
    setSelected(found.stored);
  }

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
            cell: ({ values }) => (concept ? withName(values[index]) : values[index]),
          }
        : [],
    );

  return (
    <Loaded query={page}>
      {(found) => (
        <>
          <OutputSearch {...found} filter={filter} onFilter={applyFilter} onGoTo={goTo} />
          {notFound && <Notice tone="info">{notFound}</Notice>}
          {names.problem && (
            <Notice tone="warning">Concept names are not shown. {names.problem.message}</Notice>
          )}
          <Table
            label={`Rows of ${table}`}
            columns={columnsOf(found)}
            rows={found.rows}
            empty={filter ? "No row matches." : "The step wrote no rows to this table."}
            busy={page.loading}
            onSelect={(row) => setSelected(isSelected(row) ? null : row.stored)}
            isSelected={isSelected}
            paging={{ offset, pageSize: PAGE_SIZE, total: found.total, onOffset: setOffset }}
          />
          {selected && (
            <div className="step-row-origin">
              <Boundary>
                <RowOrigin key={JSON.stringify(selected)} stored={selected} />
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
        <span className="grow muted">From run {output.runId}. Select a row for its source.</span>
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
