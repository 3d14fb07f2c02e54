import { LoaderCircle } from "lucide-react";
import type { ReactElement } from "react";
import { runProgress } from "../../shared/contract/progress.ts";
import { showRun } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { LinkButton } from "../ui/button.tsx";
import { formatAgo, formatDuration, formatInstant, plural } from "../ui/format.ts";
import { ProgressBar } from "../ui/progress-bar.tsx";
import { StateBadge } from "../ui/state-badge.tsx";
import { describeTrigger, durationOf, runLook } from "./describe.ts";
import { useNow } from "./use-now.ts";

/** The literal latest run, whatever the colours of the DAG say. */
export function Ribbon(): ReactElement {
  const run = useApp((state) => state.status?.latestRun);
  const starting = useApp((state) => state.starting);
  const connected = useApp((state) => state.hostProblem === null);
  const inFlight = connected && run?.status === "running" && !run.orphaned;
  const isRead = useApp((state) => state.status !== null);
  const isUnreadable = useApp((state) => state.statusProblem !== null);
  const now = useNow(inFlight);
  if (starting && !inFlight) {
    return (
      <section className="ribbon muted" aria-label="Latest run">
        <span className="row" role="status">
          <LoaderCircle className="spin" /> Validating the project…
        </span>
      </section>
    );
  }
  if (!run) {
    return (
      <section className="ribbon muted" aria-label="Latest run">
        {isRead
          ? "No runs yet. ▶ Run pipeline builds the CDM."
          : isUnreadable && "The project cannot be read. Its runs are still in History."}
      </section>
    );
  }
  const look = runLook(run);
  const { done, total, fraction } = runProgress(run);
  const elapsed = inFlight ? now - Date.parse(run.startedAt) : durationOf(run);
  const publishing = inFlight && done === total;
  return (
    <section className="ribbon" aria-label="Latest run" data-run={run.id} data-status={run.status}>
      <span className="row" aria-live="polite" aria-atomic>
        <LinkButton onClick={() => showRun(run.id)}>Run {run.id}</LinkButton>
        <StateBadge look={look} />
      </span>
      <span className="truncate" title={run.trigger}>
        {describeTrigger(run)}
      </span>
      <ProgressBar label="Total progress" fraction={fraction} tone={look.tone} />
      {run.trigger !== "restore" && (
        <span className="muted numeric">
          {publishing ? "Publishing…" : `${done} of ${plural(total, "step")}`}
        </span>
      )}
      {elapsed !== null && (
        <span className="ribbon-timer" role="timer">
          {formatDuration(elapsed)}
        </span>
      )}
      {run.finishedAt && (
        <time className="muted" dateTime={run.finishedAt} title={formatInstant(run.finishedAt)}>
          {formatAgo(run.finishedAt, now)}
        </time>
      )}
    </section>
  );
}
