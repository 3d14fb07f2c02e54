import "./history.css";
import { History } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { RunSummary } from "../../shared/contract/run.ts";
import { call } from "../client/client.ts";
import { useQuery } from "../client/use-query.ts";
import { showRun } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { formatAgo, formatDuration } from "../ui/format.ts";
import { StateBadge } from "../ui/state-badge.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { describeTrigger, durationOf, runLook } from "./describe.ts";
import { RunPage } from "./run-page.tsx";
import { useNow } from "./use-now.ts";

const PAGE_SIZE = 30;

function RunEntry({ run, current, now }: { run: RunSummary; current: boolean; now: number }): ReactElement {
  const published = useApp((state) => state.status?.publishedRunId === run.id);
  const duration = durationOf(run);
  return (
    <li>
      <button type="button" className="run-entry" aria-current={current} onClick={() => showRun(run.id)}>
        <span className="row">
          <strong>Run {run.id}</strong>{" "}
          <span className="grow row">{published && <Badge tone="accent">Current CDM</Badge>}</span>
          <StateBadge look={runLook(run)} />
        </span>
        <span className="truncate">{describeTrigger(run)}</span>
        <span className="muted">
          {formatAgo(run.startedAt, now)}
          {duration !== null && ` · ${formatDuration(duration)}`}
        </span>
      </button>
    </li>
  );
}

export function HistoryMode(): ReactElement {
  // Each page is known by the run that it starts below, so that a new run shifts only the first.
  const [before, setBefore] = useState<number>();
  const latest = useApp((state) => state.status?.latestRun);
  const chosenId = useApp((state) => state.historyRunId);
  const now = useNow(false);
  const revision = [latest?.id, latest?.status, latest?.orphaned, latest?.abortRequested];
  const query = useQuery("listRuns", { before, limit: PAGE_SIZE + 1 }, revision);

  async function showNewer(): Promise<void> {
    const newer = await call("listRuns", { after: (before ?? 1) - 1, limit: PAGE_SIZE + 1 });
    setBefore(newer.ok && newer.value.length > PAGE_SIZE ? newer.value[0]?.id : undefined);
  }

  return (
    <Loaded query={query}>
      {(found) => {
        const runs = found.slice(0, PAGE_SIZE);
        const shownId = chosenId ?? runs[0]?.id;
        const oldest = found.length > PAGE_SIZE ? runs.at(-1)?.id : undefined;
        if (shownId === undefined) {
          return (
            <EmptyState icon={History} title="No runs yet">
              Every run of this environment will be listed here, whether it was started in this window or from
              a terminal.
            </EmptyState>
          );
        }
        return (
          <div className="history">
            <nav className="run-list" aria-label="Runs">
              <ul key={before} className="plain-list">
                {runs.map((run) => (
                  <RunEntry key={run.id} run={run} current={run.id === shownId} now={now} />
                ))}
              </ul>
              <form
                className="pager"
                action={(form) => {
                  const id = Number(form.get("run"));
                  setBefore(id + 1);
                  showRun(id);
                }}
              >
                <input
                  className="input grow"
                  name="run"
                  type="number"
                  min={1}
                  max={latest?.id}
                  required
                  aria-label="Go to run"
                  placeholder="Go to run…"
                />
                <Button
                  size="small"
                  disabledReason={
                    before !== undefined && before <= (latest?.id ?? 0) ? null : "These are the newest runs."
                  }
                  onClick={showNewer}
                >
                  Newer
                </Button>
                <Button
                  size="small"
                  disabledReason={oldest ? null : "These are the oldest runs."}
                  onClick={() => oldest && setBefore(oldest)}
                >
                  Older
                </Button>
                <button type="submit" hidden />
              </form>
            </nav>
            <div className="run-page">
              <RunPage key={shownId} runId={shownId} />
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}
