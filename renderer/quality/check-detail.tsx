import { type ReactElement, useState } from "react";
import {
  CHECK_TYPES,
  type CheckResult,
  type CheckSamples,
  describeSource,
  describeThreshold,
  describeViolations,
  placeOf,
  tellingColumns,
} from "../../shared/model/check.ts";
import { useQuery } from "../client/use-query.ts";
import { RowOriginDialog } from "../lineage/row-origin.tsx";
import { openStep } from "../store/actions.ts";
import { LinkButton } from "../ui/button.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { Card, Facts } from "../ui/layout.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { CheckStatusBadge, SEVERITY_WORDS } from "./check-status.tsx";

const SAMPLE_ROWS = 20;

function SampleTable({ samples, field }: { samples: CheckSamples; field: string | null }): ReactElement {
  type Row = CheckSamples["rows"][number];
  const [opened, setOpened] = useState<Row | null>(null);
  const cells = tellingColumns(samples, field).map(
    ({ name, index }): Column<Row> => ({
      header: name,
      cell: ({ values }) => (name === field ? <mark>{values[index] ?? "(empty)"}</mark> : values[index]),
    }),
  );
  const columns: Column<Row>[] = [
    { header: "Source", cell: ({ source }) => describeSource(source) },
    ...cells,
    { header: "Row", numeric: true, cell: ({ row }) => formatCount(row) },
    { header: "Step", cell: ({ step }) => step },
  ];
  return (
    <>
      <h4>
        {samples.rows.length === SAMPLE_ROWS ? `The first ${SAMPLE_ROWS} violating rows` : "Violating rows"}{" "}
        of {samples.table}
      </h4>
      <Table label="Sample rows" columns={columns} rows={samples.rows} onSelect={setOpened} />
      {opened && (
        <RowOriginDialog stored={opened.source?.stored ?? null} onClose={() => setOpened(null)}>
          {!opened.source && (
            <Notice tone="warning">
              No row in data/store matches this one. It may have been added or edited outside Warren.
            </Notice>
          )}
          {opened.source?.edited && (
            <Notice tone="warning">
              This row was edited after it was published. Below is the origin of the row that Warren wrote
              with its id.
            </Notice>
          )}
        </RowOriginDialog>
      )}
    </>
  );
}

function Steps({ steps }: Pick<CheckResult, "steps">): ReactElement {
  return (
    <ul className="plain-list">
      {steps.map(({ id, violations }) => (
        <li key={id}>
          <LinkButton onClick={() => openStep(id)}>{id}</LinkButton>
          {violations !== null && <span className="muted"> · {plural(violations, "violation")}</span>}
        </li>
      ))}
    </ul>
  );
}

/** `revision` changes with the published files. */
export function CheckDetail({ check, revision }: { check: CheckResult; revision: unknown }): ReactElement {
  const samples = useQuery(
    "sampleCheck",
    check.hasSamples ? { id: check.id, limit: SAMPLE_ROWS } : null,
    revision,
  );
  const found = describeViolations(check);
  return (
    <aside className="check-detail" aria-label="Check details">
      <Card title={check.name} description={placeOf(check)} actions={<CheckStatusBadge check={check} />}>
        {check.reason && <Notice tone={check.status === "error" ? "warning" : "info"}>{check.reason}</Notice>}
        <p>
          {check.description} {found && <strong>Found: {found}.</strong>}
        </p>
        {check.hasSamples && (
          <Loaded query={samples} label="Finding rows…">
            {(rows) => <SampleTable samples={rows} field={check.field} />}
          </Loaded>
        )}
        <Facts
          facts={{
            Threshold: `${describeThreshold(check.threshold)} (set under checks in warren.yaml)`,
            Severity: SEVERITY_WORDS[check.severity].label,
            "Why it matters": CHECK_TYPES[check.name].advice,
            "Written by": check.steps.length > 0 ? <Steps steps={check.steps} /> : "No step",
          }}
        />
      </Card>
    </aside>
  );
}
