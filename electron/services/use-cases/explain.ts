import type { ExplainedPlan } from "../../../shared/model/plan.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import { explainPlans } from "../../engine/executor/explain.ts";
import { problemsOf, type Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { didYouMean } from "../../platform/near-match.ts";

export function explainStep(snapshot: Snapshot, stepId: string): Promise<ExplainedPlan[]> {
  const step = snapshot.steps.get(stepId);
  if (!step) {
    const message = [PRE_AUTOMATION, POST_AUTOMATION].includes(stepId)
      ? `'${stepId}' is built in, and has no mapping to explain.`
      : `There is no step '${stepId}'.${didYouMean(stepId, snapshot.steps.keys())}`;
    throw new ProblemError({ code: "unknown_step", message, remedy: "'warren status' lists the steps." });
  }
  const [fault] = problemsOf(snapshot, step);
  if (fault) throw new ProblemError(fault);
  return withEngine(snapshot, (engine) => explainPlans(engine, step), { signal: snapshot.signal });
}
