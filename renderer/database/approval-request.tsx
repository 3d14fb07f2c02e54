import type { ReactElement } from "react";
import type { Problem } from "../../shared/model/problem.ts";
import { useAction } from "../client/use-action.ts";
import { Button } from "../ui/button.tsx";
import { ProblemView } from "../ui/problem-view.tsx";

/** Asks the operator to approve a server that only warren.yaml names. */
export function ApprovalRequest({
  problem,
  server,
  onApproved,
}: {
  problem: Problem;
  server: string;
  onApproved(): void;
}): ReactElement {
  const approving = useAction("approveServer");
  const remedy = "Approve it only if you trust it with your password and with patient data.";
  return (
    <>
      <ProblemView
        problem={{ ...problem, warning: true, remedy }}
        action={
          <Button
            size="small"
            busy={approving.busy}
            onClick={() => approving.run({ server }).then(onApproved)}
          >
            Approve
          </Button>
        }
      />
      {approving.problem && <ProblemView problem={approving.problem} />}
    </>
  );
}
