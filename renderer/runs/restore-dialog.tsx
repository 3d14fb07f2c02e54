import { type ReactElement, useState } from "react";
import type { Run } from "../../shared/model/run.ts";
import { useAction } from "../client/use-action.ts";
import { useQuery } from "../client/use-query.ts";
import { dismissPrompt } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { refreshStatus } from "../store/sync.ts";
import { ConfirmDialog } from "../ui/dialog.tsx";
import { formatInstant } from "../ui/format.ts";
import { Facts } from "../ui/layout.tsx";
import { Notice, ProblemView } from "../ui/problem-view.tsx";
import { Loaded } from "../ui/states.tsx";
import { describeTrigger } from "./describe.ts";

function describe(id: number, run: Run | null): string {
  return run ? `Run ${id} · ${describeTrigger(run)} · ${formatInstant(run.startedAt)}` : `Run ${id}`;
}

export function RestoreDialog(): ReactElement {
  const query = useQuery("planRestore", {});
  const start = useAction("startRestore");
  const [changed, setChanged] = useState(false);
  const environment = useApp((state) => state.status?.environment);
  const plan = query.loading ? undefined : query.value;

  async function confirm(): Promise<void> {
    if (!plan) return;
    const started = await start.run({ token: plan.token });
    setChanged(!started.ok && started.problem.code === "plan_changed");
    if (!started.ok) return query.reload();
    dismissPrompt();
    await refreshStatus();
  }

  return (
    <ConfirmDialog
      title={`Restore the previous CDM of '${environment}'?`}
      confirmLabel="Restore"
      busy={start.busy}
      disabledReason={plan ? null : "There is nothing to confirm yet."}
      onConfirm={confirm}
      onClose={dismissPrompt}
    >
      {changed ? (
        <Notice tone="warning">
          <strong>Another run was published while this was open, so nothing was restored.</strong>
        </Notice>
      ) : (
        start.problem && <ProblemView problem={start.problem} />
      )}
      <Loaded query={{ ...query, value: plan }}>
        {({ restored, replaced, destination }) => (
          <Facts
            facts={{
              "Puts back": describe(restored.id, restored.run),
              Replaces: describe(replaced.id, replaced.run),
              Destination: destination,
            }}
          />
        )}
      </Loaded>
      <p className="muted">
        Tables, ids and step states go back together. Step files and sources are not touched.
      </p>
    </ConfirmDialog>
  );
}
