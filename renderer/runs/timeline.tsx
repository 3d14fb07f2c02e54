import type { ReactElement, ReactNode } from "react";
import { useShallow } from "zustand/react/shallow";
import { type Run, SKIP_OUTSIDE_CASCADE, SKIP_RUN_ENDED, type StepRun } from "../../shared/model/run.ts";
import { openStep } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { LinkButton } from "../ui/button.tsx";
import { formatCount, formatDuration, ifKnown, plural } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { STATE_LOOKS, StateBadge } from "../ui/state-badge.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { durationOf, rowsMade } from "./describe.ts";

/** Each step of a run, as a bar from when it began to when it ended. `now` is null once the run is not in flight. */
export function Timeline({ run, now }: { run: Run; now: number | null }): ReactElement {
  const existing = new Set(useApp(useShallow((state) => state.status?.steps.map((step) => step.id) ?? [])));
  const start = Date.parse(run.startedAt);
  const instants = [run, ...run.steps].flatMap(({ startedAt, finishedAt }) => finishedAt ?? startedAt ?? []);
  const end = now ?? Math.max(...instants.map(Date.parse));
  const share = (ms: number): string => `${(ms / Math.max(1, end - start)) * 100}%`;

  function bar(step: StepRun): ReactElement {
    if (step.status === "skipped" || !step.startedAt) {
      return <span className="muted">{step.failureReason === SKIP_RUN_ENDED && "The run ended first"}</span>;
    }
    const began = Date.parse(step.startedAt);
    return (
      <div className="timeline-track" role="img" aria-label={`Began after ${formatDuration(began - start)}`}>
        <div
          data-tone={STATE_LOOKS[step.status].tone}
          style={{ marginLeft: share(began - start), width: share(durationOf(step) ?? end - began) }}
        />
      </div>
    );
  }

  const name = ({ id }: StepRun): ReactNode =>
    existing.has(id) ? <LinkButton onClick={() => openStep(id)}>{id}</LinkButton> : id;
  const part: Column<StepRun> = { header: "Part", cell: (step) => (step.followUp ? "Follow-up" : "Member") };
  const columns: Column<StepRun>[] = [
    {
      header: "Step",
      cell: name,
    },
    ...(run.cascadeStepIds ? [part] : []),
    { header: "Status", cell: (step) => <StateBadge look={STATE_LOOKS[step.status]} /> },
    { header: "Timeline", cell: bar },
    {
      header: "Took",
      numeric: true,
      cell: (step) => (step.status === "skipped" ? null : ifKnown(durationOf(step), formatDuration)),
    },
    { header: "Rows", numeric: true, cell: (step) => ifKnown(rowsMade(step), formatCount) },
  ];
  const outside = run.steps.filter((step) => step.failureReason === SKIP_OUTSIDE_CASCADE);
  const inside = run.steps.filter((step) => step.failureReason !== SKIP_OUTSIDE_CASCADE);
  return (
    <>
      <Table label="Steps of this run" columns={columns} rows={inside} rowKey={(step) => step.id} />
      {outside.length > 0 && (
        <Card
          title={`${plural(outside.length, "step")} skipped`}
          description="This run left them out, and kept any rows that they had."
        >
          <ul className="plain-list skipped-steps" aria-label="Skipped steps">
            {outside.map((step) => (
              <li key={step.id}>{name(step)}</li>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
