import type { CascadePlan } from "../../../shared/model/plan.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { type MapStep, POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { invalidProject } from "../../platform/problems.ts";
import { DERIVED_TABLES, EVENT_TABLES } from "../../state/store/consumed.ts";
import { outputOf, partsOf, rowCount } from "../../state/store/output.ts";
import { cascadeOf, possibleFollowers } from "./cascade.ts";
import { overlap, unpublishedUpstream } from "./graph.ts";
import { heldOutputs, problemsOf, type Snapshot } from "./snapshot.ts";
import { lostSteps, outdatedSteps, removedSteps, staleReasons } from "./staleness.ts";

export const runPipelineFirst = (why: string): Problem => ({
  code: "run_pipeline_first",
  message: `${why}: run the pipeline first.`,
  remedy: "Use ▶ Run pipeline, or 'warren run'.",
});

export const neverPublished = (stepId: string, upstreamId: string): Problem =>
  runPipelineFirst(`${stepId} looks up ids of ${upstreamId}, whose index map has never been published`);

function requireMapStep({ steps }: Snapshot, target: string): void {
  if (steps.has(target)) return;
  throw new ProblemError(
    [PRE_AUTOMATION, POST_AUTOMATION].includes(target)
      ? {
          code: "not_a_cascade_target",
          message: `${target} is never part of a cascade.`,
          remedy: "Run the whole pipeline instead.",
        }
      : {
          code: "unknown_step",
          message: `There is no step '${target}'.${didYouMean(target, steps.keys())}`,
          remedy: "'warren status' lists the steps.",
        },
  );
}

/** Faults that leave the run order, or which steps exist, in doubt. */
export function generalProblems(snapshot: Snapshot): Problem[] {
  const { project, graph } = snapshot;
  const broken = removedSteps(snapshot).length > 0 ? project.steps.filter((step) => step.broken) : [];
  return [
    ...(graph.cycle ? project.problems.slice(0, 1) : []),
    ...project.problems.filter(({ code }) => code === "duplicate_id"),
    ...broken.flatMap((step) => problemsOf(snapshot, step)),
  ];
}

export const mapStepsOf = ({ steps }: Snapshot, ids: string[]): MapStep[] =>
  ids.flatMap((id) => steps.get(id) ?? []);

async function refusalOf(
  snapshot: Snapshot,
  members: string[],
  mayFollow: string[],
  outdated: string[],
): Promise<Problem | null> {
  const { manifest, graph, project } = snapshot;
  const own = mapStepsOf(snapshot, [...members, ...mayFollow]).flatMap((step) => problemsOf(snapshot, step));
  const problems = [...generalProblems(snapshot), ...own];
  if (problems.length > 0) return invalidProject(problems).problem;
  if (!manifest) return runPipelineFirst("Nothing has been published in this environment");

  const kept = heldOutputs(snapshot).filter(({ shape }) => !members.includes(shape.id));
  if (manifest.cdm !== project.cdm && kept.length > 0) return runPipelineFirst("The CDM version has changed");
  const [lost] = await lostSteps(snapshot, kept);
  if (lost) return runPipelineFirst(`The stored rows of ${lost} were deleted`);
  const willRun = new Set([...members, ...outdated]);
  const shapes = new Map([
    ...kept.map(({ shape }) => [shape.id, shape] as const),
    ...graph.order.filter(({ id }) => willRun.has(id)).map((shape) => [shape.id, shape] as const),
  ]);
  for (const step of graph.order.filter(({ id }) => willRun.has(id))) {
    const upstream = unpublishedUpstream(step, graph.order, (id) => shapes.get(id));
    if (upstream) return neverPublished(step.id, upstream.id);
  }
  return null;
}

function lastDuration({ workspace, manifest }: Snapshot, members: string[]): number | null {
  const spans = members
    .map((id) => workspace.history.stepRun(outputOf(manifest, id)?.runId ?? 0, id))
    .flatMap((run) =>
      run?.startedAt && run.finishedAt
        ? [[Date.parse(run.startedAt), Date.parse(run.finishedAt)] as const]
        : [],
    )
    .sort(([a], [b]) => a - b);
  // Steps that ran side by side are not counted twice.
  let [total, reach] = [0, 0];
  for (const [start, end] of spans) {
    total += Math.max(0, end - Math.max(start, reach));
    reach = Math.max(reach, end);
  }
  return spans.length > 0 ? total : null;
}

/** The cascade of one step or, for a null target, the cascades of all stale steps. */
export async function planRerun(snapshot: Snapshot, target: string | null): Promise<CascadePlan> {
  const { shapes, manifest, resolver } = snapshot;
  if (target !== null) requireMapStep(snapshot, target);
  const stale = await staleReasons(snapshot, target === null ? undefined : [POST_AUTOMATION]);
  const members = cascadeOf(target === null ? [...stale.keys()] : [target], shapes);
  const steps = members.map(({ id }) => id);
  const tables = [...new Set(members.flatMap(({ writes }) => writes))].sort();

  // A step that has never been published has consumed nothing, so it cannot follow.
  const published = shapes.filter(({ id }) => steps.includes(id) || outputOf(manifest, id) || !manifest);
  const outdated = [...outdatedSteps(snapshot).keys()];
  const followers = possibleFollowers(steps, outdated, published);
  const written = [...members, ...followers].flatMap(({ writes }) => writes);
  const postMayFollow =
    stale.has(POST_AUTOMATION) || overlap(written, ["person", ...EVENT_TABLES, ...DERIVED_TABLES]);
  const mayFollow = [...followers.map(({ id }) => id), ...(postMayFollow ? [POST_AUTOMATION] : [])];

  const current: Problem = {
    code: "nothing_stale",
    message: "Nothing is stale.",
    remedy: "There is nothing to re-run.",
  };
  const refusal =
    (await refusalOf(snapshot, steps, mayFollow, outdated)) ??
    (target === null && stale.size === 0 ? current : null);
  const scope = {
    target,
    steps,
    tables,
    mayFollow,
    drops: removedSteps(snapshot),
    destination: snapshot.backend.destination,
  };
  const recipes = mapStepsOf(snapshot, [...steps, ...mayFollow]).map((step) => resolver.recipeOf(step.maps));
  return {
    ...scope,
    rowsAtStake: Object.fromEntries(
      tables.map((table) => [table, rowCount(partsOf(manifest?.outputs ?? [], table))]),
    ),
    lastDurationMs: lastDuration(snapshot, steps),
    refusal,
    token: digestOf([scope, recipes, snapshot.environment, snapshot.publication?.runId]),
  };
}
