import "./dialogs.css";
import { type ReactElement, useState } from "react";
import type { CascadePlan } from "../../shared/model/plan.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { dismissPrompt, selectStep, showMode } from "../store/actions.ts";
import { whyNoRun } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { refreshStatus } from "../store/sync.ts";
import { ConfirmDialog } from "../ui/dialog.tsx";
import { formatCount, formatDuration, plural } from "../ui/format.ts";
import { Facts } from "../ui/layout.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";

/** Inline, so that the sentence reads, and is copied, as one line. */
function Bullets({ ids }: { ids: string[] }): ReactElement[] {
  return ids.toSorted().map((id) => (
    <span key={id}>
      {" "}
      <span className="plan-step">• {id}</span>
    </span>
  ));
}

function rowsAtStake({ rowsAtStake }: CascadePlan): string {
  const counts = Object.entries(rowsAtStake);
  const total = plural(
    counts.reduce((sum, [, rows]) => sum + rows, 0),
    "row",
  );
  const each = counts.map(([table, rows]) => `${formatCount(rows)} in ${table}`);
  return counts.length > 1 ? `${total}: ${each.join(", ")}` : total;
}

function Plan({ plan }: { plan: CascadePlan }): ReactElement {
  return (
    <>
      <div className="plan">
        <p>
          <strong>Will re-run {plan.steps.length} step(s):</strong>
          <Bullets ids={plan.steps} />
        </p>
        <p>
          <strong>Will wipe {plan.tables.length} CDM table(s):</strong> {plan.tables.join(", ")}
        </p>
        {plan.drops.length > 0 && (
          <p>
            <strong>Will drop the rows of {plan.drops.length} deleted step(s):</strong>
            <Bullets ids={plan.drops} />
          </p>
        )}
      </div>
      <Facts
        facts={{
          "May follow": plan.mayFollow.length > 0 && (
            <>
              {plan.mayFollow.join(", ")}
              <p className="field-hint">Each runs only if the ids or rows that it relies on change.</p>
            </>
          ),
          "Rows at stake": rowsAtStake(plan),
          "Last time":
            plan.lastDurationMs === null ? "Not known" : `Took ${formatDuration(plan.lastDurationMs)}`,
          Destination: plan.destination,
        }}
      />
      {plan.refusal ? (
        <ProblemView problem={plan.refusal} />
      ) : (
        <p className="muted">The published CDM stays as it is unless the whole run succeeds.</p>
      )}
    </>
  );
}

/** Confirms one plan. If the project has changed by then, the new plan is shown and must be confirmed in turn. */
export function RerunDialog({ target }: { target: string | null }): ReactElement {
  const query = useQuery("planRerun", { target });
  const start = useAction("startRerun");
  const [changed, setChanged] = useState(false);
  const blocked = useApp((state) => whyNoRun(state.status));
  const plan = query.loading ? undefined : query.value;

  async function confirm(): Promise<void> {
    if (!plan) return;
    const started = await start.run({ target, token: plan.token });
    setChanged(!started.ok && started.problem.code === "plan_changed");
    if (!started.ok) return query.reload();
    dismissPrompt();
    selectStep(null);
    showMode("run");
    await refreshStatus();
  }

  function whyNot(): string | null {
    if (!plan) return query.loading ? "The plan is being worked out." : "There is no plan.";
    return plan.refusal?.message ?? blocked;
  }

  return (
    <ConfirmDialog
      title={target === null ? "Re-run all stale steps?" : `Re-run cascade for '${target}'?`}
      confirmLabel="Re-run"
      busy={start.busy}
      disabledReason={whyNot()}
      onConfirm={confirm}
      onClose={dismissPrompt}
    >
      {changed ? (
        <Notice tone="warning">
          <strong>The project changed while this was open, so nothing has run.</strong> This is the plan now.
        </Notice>
      ) : (
        start.problem && start.problem.code !== "plan_changed" && <ProblemView problem={start.problem} />
      )}
      <Loaded query={{ ...query, value: plan }} label="Working out the cascade…">
        {(plan) => <Plan plan={plan} />}
      </Loaded>
    </ConfirmDialog>
  );
}
