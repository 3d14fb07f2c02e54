import { CircleCheck, SearchX } from "lucide-react";
import { type ReactElement, useState } from "react";
import {
  CHECK_STATUSES,
  type CheckResult,
  describeViolations,
  placeOf,
  SEVERITIES,
} from "../../shared/model/check.ts";
import { Button } from "../ui/button.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { EmptyState } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { CheckDetail } from "./check-detail.tsx";
import { type CheckFilter, filterChecks, NO_FILTER } from "./check-filter.ts";
import { CheckStatusBadge, SEVERITY_WORDS, STATUS_LOOKS } from "./check-status.tsx";

const PAGE_SIZE = 50;

const COLUMNS: Column<CheckResult>[] = [
  {
    header: "Status",
    cell: (check) => (
      <>
        <CheckStatusBadge check={check} />
        <div className="muted check-aside">{SEVERITY_WORDS[check.severity].label}</div>
      </>
    ),
  },
  {
    header: "Check",
    wrap: true,
    cell: (check) => (
      <>
        <strong>{check.name}</strong>
        <div className="muted check-aside">{check.concept?.name ?? placeOf(check)}</div>
        <div className="check-aside numeric">{describeViolations(check)}</div>
      </>
    ),
  },
];

type Props = { checks: CheckResult[]; filter: CheckFilter; onFilter(filter: CheckFilter): void };

export function CheckFilters({ checks, filter, onFilter }: Props): ReactElement {
  const tables = [...new Set(checks.map(({ table }) => table))].sort();
  const all = { value: "" as const, label: "All" };
  return (
    <div className="check-filters">
      <SelectField<CheckFilter["status"]>
        label="Status"
        value={filter.status}
        onChange={(status) => onFilter({ ...filter, status })}
        options={[
          all,
          { value: "attention", label: "Failed or could not run" },
          ...CHECK_STATUSES.map((value) => ({ value, label: STATUS_LOOKS[value].label })),
        ]}
      />
      <SelectField<CheckFilter["severity"]>
        label="Severity"
        value={filter.severity}
        onChange={(severity) => onFilter({ ...filter, severity })}
        options={[all, ...SEVERITIES.map((value) => ({ value, label: SEVERITY_WORDS[value].label }))]}
      />
      <SelectField
        label="Table"
        value={filter.table}
        onChange={(table) => onFilter({ ...filter, table })}
        options={[all, ...tables.map((value) => ({ value, label: value }))]}
      />
      <TextField
        label="Search"
        type="search"
        placeholder="A check, field or step"
        value={filter.text}
        onChange={(text) => onFilter({ ...filter, text })}
      />
    </div>
  );
}

/** Key it by its filter, so that a new filter starts from the first result. */
export function CheckList({
  checks,
  filter,
  onFilter,
  revision,
}: Props & { revision: unknown }): ReactElement {
  const [wantedOffset, setOffset] = useState(0);
  const [selectedId, setSelectedId] = useState<string>();
  const matches = filterChecks(checks, filter);
  const offset = wantedOffset < matches.length ? wantedOffset : 0;
  const page = matches.slice(offset, offset + PAGE_SIZE);
  const selected = page.find(({ id }) => id === selectedId) ?? page[0];

  if (!selected) {
    const allWell = filter.status === "attention" && !filter.severity && !filter.table && !filter.text;
    return (
      <EmptyState
        icon={allWell ? CircleCheck : SearchX}
        title={allWell ? "No check failed" : "No check matches these filters"}
        action={<Button onClick={() => onFilter(NO_FILTER)}>Show all checks</Button>}
      />
    );
  }
  return (
    <div className="check-results">
      <Table
        label="Check results"
        columns={COLUMNS}
        rows={page}
        rowKey={({ id }) => id}
        onSelect={({ id }) => setSelectedId(id)}
        isSelected={(check) => check === selected}
        paging={{ offset, pageSize: PAGE_SIZE, total: matches.length, onOffset: setOffset }}
      />
      <CheckDetail key={selected.id} check={selected} revision={revision} />
    </div>
  );
}
