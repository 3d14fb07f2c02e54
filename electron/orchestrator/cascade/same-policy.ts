// Keeps one publish from mixing privacy policies, and a restore from undoing one.
import { ProblemError } from "../../../shared/model/problem.ts";
import type { StepOutput } from "../../state/store/output.ts";
import type { Snapshot } from "./snapshot.ts";

/** Whether any of the outputs was made under another policy or exclude list than the environment has now. */
export async function hasOtherPolicy({ resolver }: Snapshot, outputs: StepOutput[]): Promise<boolean> {
  const now = await resolver.policyFingerprint();
  return outputs.some(({ madeFrom }) => madeFrom.privacy !== now.privacy || madeFrom.exclude !== now.exclude);
}

export async function refuseRestoreAcrossPolicies(snapshot: Snapshot): Promise<void> {
  const { environment, previous } = snapshot;
  if (!environment.privacy || !previous || !(await hasOtherPolicy(snapshot, previous.outputs))) return;
  throw new ProblemError({
    code: "restore_breaks_policy",
    message: `The CDM of run ${previous.runId} was made before the privacy policy or its exclude list last changed, so it may hold people or values that must now be left out.`,
    remedy: "The CDM is as it was. To go back to an earlier extract, run the pipeline on it with --source.",
  });
}
