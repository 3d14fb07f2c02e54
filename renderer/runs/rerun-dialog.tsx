import "./dialogs.css";
import { type ReactElement, useState } from "react";
import type { CascadePlan } from "../../shared/model/plan.ts";
import type { RunOptions } from "../../shared/model/run.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { dismissPrompt, selectStep, showMode, watchRun } from "../store/actions.ts";
import { whyNoRun } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { ConfirmDialog } from "../ui/dialog.tsx";
import { formatCount, formatDuration, plural } from "../ui/format.ts";
import { Facts } from "../ui/layout.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";
import { describeOverrides } from "./describe.ts";
import { ReadyStepsAction } from "./next-step.tsx";
import { Refusal } from "./open-todos.tsx";

type PlanProps = { plan: CascadePlan; onInclude(): void };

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
  const counts = Object.entries(rowsAtStake).filter(([, rows]) => rows > 0);
  const total = plural(
    counts.reduce((sum, [, rows]) => sum + rows, 0),
    "row",
  );
  const each = counts.map(([table, rows]) => `${formatCount(rows)} in ${table}`);
  return counts.length > 0 && Object.keys(rowsAtStake).length > 1 ? `${total}: ${each.join(", ")}` : total;
}

function StaleUpstream({ plan, onInclude }: PlanProps): ReactElement | null {
  if (plan.staleUpstream.length === 0) return null;
  return (
    <Notice
      tone="warning"
      action={
        <Button size="small" onClick={onInclude}>
          Include them
        </Button>
      }
    >
      <strong>Steps upstream are stale, so this may fail on ids that they lack.</strong>
      <ul className="problem-causes">
        {plan.staleUpstream.map(({ id, reasons }) => (
          <li key={id}>
            {id}: {reasons.join("; ")}
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Plan({ plan, onInclude }: PlanProps): ReactElement {
  return (
    <>
      {plan.upgrade && (
        <Notice tone="info">Another version of Warren wrote this CDM, so every step runs again.</Notice>
      )}
      <StaleUpstream plan={plan} onInclude={onInclude} />
      <div className="plan">
        <p>
          <strong>
            Will {plan.only ? "run" : "re-run"} {plan.steps.length} step(s):
          </strong>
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
          "Left out":
            plan.only && plan.leftOut.length > 0 && `${plan.leftOut.join(", ")}. The CDM will be partial.`,
          Uses: describeOverrides(plan.overrides) || null,
          "Rows at stake": rowsAtStake(plan),
          "Last time":
            plan.lastDurationMs === null ? "Not known" : `Took ${formatDuration(plan.lastDurationMs)}`,
          Destination: plan.destination,
        }}
      />
      {plan.refusal ? (
        <Refusal problem={plan.refusal} action={!plan.only && <ReadyStepsAction problem={plan.refusal} />} />
      ) : (
        <p className="muted">The published CDM stays as it is unless the whole run succeeds.</p>
      )}
    </>
  );
}

function titleOf(target: string | null, { only }: RunOptions): string {
  if (only) return "Run only these steps?";
  return target === null ? "Re-run all stale steps?" : `Re-run cascade for '${target}'?`;
}

/** Confirms one plan. If the project has changed by then, the new plan is shown and must be confirmed in turn. */
export function RerunDialog({
  target,
  asked = {},
}: {
  target: string | null;
  asked?: RunOptions;
}): ReactElement {
  const [options, setOptions] = useState(asked);
  const query = useQuery("planRerun", { target, options });
  const start = useAction("startRerun");
  const [changed, setChanged] = useState(false);
  const blocked = useApp((state) => whyNoRun(state.status));
  const plan = query.loading ? undefined : query.value;

  async function confirm(): Promise<void> {
    if (!plan) return;
    const started = await start.run({ target, options, token: plan.token });
    setChanged(!started.ok && started.problem.code === "plan_changed");
    if (!started.ok) return query.reload();
    dismissPrompt();
    selectStep(null);
    showMode("run");
    await watchRun(started);
  }

  function whyNot(): string | null {
    if (!plan) return query.loading ? "The plan is being worked out." : "There is no plan.";
    return plan.refusal?.message ?? blocked;
  }

  return (
    <ConfirmDialog
      title={titleOf(target, options)}
      confirmLabel={options.only ? "Run" : "Re-run"}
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
        {(plan) => <Plan plan={plan} onInclude={() => setOptions({ ...options, withUpstream: true })} />}
      </Loaded>
    </ConfirmDialog>
  );
}
