// Keeps one publish from mixing privacy policies, and a restore or an export from undoing one.
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Manifest, StepOutput } from "../../state/store/output.ts";
import type { Snapshot } from "./snapshot.ts";

const madeEarlier = (runId: number): string =>
  `The CDM of run ${runId} was made before the privacy policy or its exclude list last changed, so it may hold people or values that must now be left out.`;

/** Whether any of the outputs was made under another policy or exclude list than the environment has now. */
export async function hasOtherPolicy({ resolver }: Snapshot, outputs: StepOutput[]): Promise<boolean> {
  const now = await resolver.policyFingerprint();
  return outputs.some(({ madeFrom }) => madeFrom.privacy !== now.privacy || madeFrom.exclude !== now.exclude);
}

export async function refuseExportAcrossPolicies(
  snapshot: Snapshot,
  { runId, outputs }: Manifest,
): Promise<void> {
  if (!snapshot.environment.privacy || !(await hasOtherPolicy(snapshot, outputs))) return;
  throw new ProblemError({
    code: "export_breaks_policy",
    message: madeEarlier(runId),
    remedy: "Nothing was exported. Run the pipeline, and export again.",
  });
}

export async function refuseRestoreAcrossPolicies(snapshot: Snapshot): Promise<void> {
  const { environment, previous } = snapshot;
  if (!environment.privacy || !previous || !(await hasOtherPolicy(snapshot, previous.outputs))) return;
  throw new ProblemError({
    code: "restore_breaks_policy",
    message: madeEarlier(previous.runId),
    remedy: "The CDM is as it was. To go back to an earlier extract, run the pipeline on it with --source.",
  });
}
