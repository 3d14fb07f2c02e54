import { type ReactElement, useState } from "react";
import type { Run } from "../../shared/model/run.ts";
import { call } from "../client/client.ts";
import { askRerun, dismissPrompt, reporting, startFullRun, watchRun } from "../store/actions.ts";
import { whyNoRun } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { ConfirmDialog } from "../ui/dialog.tsx";

/** Starts the same run again, accepting only the counts that were shown. */
async function repeatAccepting({
  trigger,
  target,
  cascadeStepIds,
  options: asked,
  problem,
}: Run): Promise<void> {
  const shown = (problem?.causes ?? []).map(({ file, value }) => [file, Number(value)]);
  const options = { ...asked, acceptShrink: { ...Object(asked.acceptShrink), ...Object.fromEntries(shown) } };
  if (trigger === "full") {
    dismissPrompt();
    return startFullRun(options);
  }
  const plan = await call("planRerun", { target, options });
  // A plan with other steps than those already confirmed has to be shown first.
  if (!plan.ok || String(plan.value.steps) !== String(cascadeStepIds)) return askRerun(target, options);
  dismissPrompt();
  await watchRun(
    await reporting(
      "The run did not start",
      call("startRerun", { target, options, token: plan.value.token }),
    ),
  );
}

/** Asks whether to publish from sources that stopped a run by shrinking. */
export function ShrinkDialog({ run }: { run: Run }): ReactElement {
  const blocked = useApp((state) => whyNoRun(state.status));
  const [busy, setBusy] = useState(false);
  return (
    <ConfirmDialog
      title="Publish from smaller sources?"
      confirmLabel="Accept and run again"
      danger
      busy={busy}
      disabledReason={blocked}
      onConfirm={() => {
        setBusy(true);
        void repeatAccepting(run);
      }}
      onClose={dismissPrompt}
    >
      <div className="plan">
        {run.problem?.causes?.map(({ message }) => (
          <p key={message}>{message}</p>
        ))}
      </div>
      <p className="muted">
        Run {run.id} stopped before publishing, because an export that was cut short looks just like this.
        Accept only if the rows are meant to go.
      </p>
    </ConfirmDialog>
  );
}
