import { History } from "lucide-react";
import type { ReactElement } from "react";
import { runProgress } from "../../shared/contract/progress.ts";
import type { Run } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { RunChanges } from "../diff/run-changes.tsx";
import { showRun } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Boundary } from "../ui/boundary.tsx";
import { LinkButton } from "../ui/button.tsx";
import { formatCount, formatDuration, formatInstant, plural } from "../ui/format.ts";
import { Page, Stats } from "../ui/layout.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { StateBadge } from "../ui/state-badge.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { describeOverrides, describeTrigger, durationOf, rowsMade, runLook } from "./describe.ts";
import { Timeline } from "./timeline.tsx";
import { Trends } from "./trends.tsx";
import { useNow } from "./use-now.ts";

function RunStats({ run, duration }: { run: Run; duration: number | null }): ReactElement {
  const { done, total } = runProgress(run);
  const rows = run.steps.reduce((sum, step) => sum + (rowsMade(step) ?? 0), 0);
  const rejected = run.steps.reduce((sum, step) => sum + (step.rows.rejected ?? 0), 0);
  const ended = run.status === "failed" || run.status === "aborted";
  return (
    <Stats
      stats={[
        { label: "Duration", value: duration === null ? "–" : formatDuration(duration) },
        { label: "Steps done", value: `${done} of ${total}` },
        ...(ended
          ? [{ label: "Published", value: "Nothing" }]
          : [
              { label: "Rows written", value: formatCount(rows) },
              {
                label: "Rows rejected",
                value: formatCount(rejected),
                tone: rejected > 0 ? ("warning" as const) : undefined,
              },
            ]),
      ]}
    />
  );
}

function RunDetails({ run }: { run: Run }): ReactElement {
  const inFlight = run.status === "running" && !run.orphaned;
  const now = useNow(inFlight);
  const duration = inFlight ? now - Date.parse(run.startedAt) : durationOf(run);
  return (
    <Page
      title={
        <span className="row">
          Run {run.id} <StateBadge look={runLook(run)} />
        </span>
      }
      description={[
        describeTrigger(run),
        `started ${formatInstant(run.startedAt)}`,
        describeOverrides(run.options),
        run.options.fresh && "nothing reused",
        run.options.acceptShrink && "smaller sources accepted",
      ]
        .filter(Boolean)
        .join(" · ")}
    >
      {run.status === "aborted" ? (
        <Notice tone="warning">This run was aborted, so it published nothing.</Notice>
      ) : (
        run.problem && <ProblemView problem={run.problem} />
      )}
      {run.warnings.length > 0 && (
        <details className="disclosure">
          <summary>{plural(run.warnings.length, "warning")}</summary>
          {run.warnings.map((warning) => (
            <ProblemView key={warning.message} problem={warning} />
          ))}
        </details>
      )}
      {run.trigger === "restore" ? (
        run.status === "succeeded" && (
          <Notice tone="info">
            This put back the CDM of{" "}
            {run.restoredRunId === null ? (
              "the publish before the last"
            ) : (
              <LinkButton onClick={() => showRun(run.restoredRunId as number)}>
                run {run.restoredRunId}
              </LinkButton>
            )}
            . No step ran.
          </Notice>
        )
      ) : (
        <>
          <RunStats run={run} duration={duration} />
          <Timeline run={run} now={inFlight ? now : null} />
        </>
      )}
      {run.totals && <Trends runId={run.id} />}
      <Boundary>
        <RunChanges run={run} />
      </Boundary>
    </Page>
  );
}

export function RunPage({ runId }: { runId: number }): ReactElement {
  // The latest run is already in the store, and live. An earlier one no longer changes.
  const latest = useApp((state) => (state.status?.latestRun?.id === runId ? state.status.latestRun : null));
  const query = useQuery("getRun", latest ? null : { runId });
  if (latest) return <RunDetails run={latest} />;
  return (
    <Loaded query={query}>
      {(run) =>
        run ? (
          <RunDetails run={run} />
        ) : (
          <EmptyState icon={History} title={`This environment has no run ${runId}`} />
        )
      }
    </Loaded>
  );
}
