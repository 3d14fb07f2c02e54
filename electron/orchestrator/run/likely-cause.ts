import type { CascadePlan } from "../../../shared/model/plan.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { ActiveRun } from "../../state/history/active-run.ts";
import { outputOf } from "../../state/store/output.ts";
import { allUpstreamOf } from "../cascade/graph.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { ownReasons } from "../cascade/staleness.ts";
import { findShrink } from "./shrink.ts";

/** The failures that an outdated or incomplete index map can cause. */
const LOOKUP_FAILURES = ["problem_rows", "run_pipeline_first"];

function staleUpstreamOf(
  { graph }: Snapshot,
  activeRun: ActiveRun,
  stepId: string,
): CascadePlan["staleUpstream"] {
  const upstream = allUpstreamOf(
    graph.order.filter(({ id }) => id === stepId),
    graph.order,
  );
  const ran = activeRun.outputs.map(({ shape }) => shape.id);
  return (activeRun.plan?.staleUpstream ?? []).filter(
    ({ id }) => !ran.includes(id) && upstream.some((shape) => shape.id === id),
  );
}

/** Adds to a step's failure what may lie behind it: a stale step that it looks up, or a source that arrived short. */
function withLikelyCause(problem: Problem, snapshot: Snapshot, activeRun: ActiveRun): Problem {
  const { stepId, code, message, remedy } = problem;
  if (!stepId || !LOOKUP_FAILURES.includes(code)) return problem;
  const stale = staleUpstreamOf(snapshot, activeRun, stepId);
  if (stale.length > 0) {
    const named = stale.map(({ id, reasons }) => `${id}, which is stale (${reasons.join("; ")})`);
    const command = `warren rerun ${activeRun.run.target} --with-upstream`;
    return {
      ...problem,
      message: `${message} The cause may be that ${stepId} depends on ${named.join(", and on ")}.`,
      remedy: `Re-run with the stale steps upstream included ('${command}'). If it still fails: ${remedy}`,
      staleUpstream: stale.map(({ id }) => id),
    };
  }
  const shrunk = findShrink(snapshot.manifest, activeRun.outputs, activeRun.run.options)?.causes;
  if (!shrunk) return problem;
  return {
    ...problem,
    message: `${message} The extract may be incomplete: ${shrunk.map((cause) => cause.message).join(" ")}`,
  };
}

/** The problem to record for a failed run. It notes what `status` needs to tell, later, that the cause was put right. */
export async function explainFailure(
  problem: Problem,
  snapshot: Snapshot,
  activeRun: ActiveRun,
): Promise<Problem> {
  const held = problem.file && outputOf(snapshot.manifest, problem.stepId ?? "");
  const changed = held && (await ownReasons(snapshot, held)).length > 0;
  return { ...withLikelyCause(problem, snapshot, activeRun), ...(changed && { ownInputsChanged: true }) };
}
