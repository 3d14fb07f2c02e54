import type { ReactElement } from "react";
import { type Problem, SOURCE_SHRANK } from "../../shared/model/problem.ts";
import type { Run } from "../../shared/model/run.ts";
import { ask, askRerun } from "../store/actions.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { isTodo } from "./open-todos.tsx";

/** The button that deals with a failed run's cause, where there is one. */
export function FailureAction({ run }: { run: Run }): ReactElement | null {
  if (run.problem?.code === SOURCE_SHRANK) {
    return (
      <Button size="small" onClick={() => ask({ kind: "shrink", run })}>
        Review…
      </Button>
    );
  }
  if (!run.problem?.staleUpstream) return null;
  return (
    <Button size="small" onClick={() => askRerun(run.target, { ...run.options, withUpstream: true })}>
      Include stale upstream…
    </Button>
  );
}

/** Offers a partial run when to-dos are why a run was refused, and some steps have none. */
export function ReadyStepsAction({ problem }: { problem: Problem }): ReactElement | null {
  const steps = useApp((state) => state.status?.steps);
  const only = steps?.filter(({ ready }) => ready).map(({ id }) => id) ?? [];
  if (only.length === 0 || !problem.causes?.some(isTodo)) return null;
  return (
    <Button variant="primary" onClick={() => askRerun(null, { only })}>
      Run the ready steps…
    </Button>
  );
}
