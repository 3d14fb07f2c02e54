import type { CascadePlan } from "../../../shared/model/plan.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { type MapStep, POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import type { RunOptions } from "../../../shared/model/run.ts";
import { cdmKey } from "../../inputs/project/cdm.ts";
import { MACRO_FOLDER } from "../../inputs/project/macros.ts";
import { digestOf } from "../../platform/digest.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { invalidProject } from "../../platform/problems.ts";
import { DERIVED_TABLES, EVENT_TABLES } from "../../state/store/consumed.ts";
import { computedIn, isFromOtherEngine, outputOf, partsOf, rowCount } from "../../state/store/output.ts";
import { mergeOverrides, requireKnownParams, withOverrides } from "../overrides.ts";
import { overlap, unpublishedUpstream } from "./graph.ts";
import { findMembers, readySteps } from "./members.ts";
import { hasOtherPolicy } from "./same-policy.ts";
import { heldOutputs, problemsOf, type Snapshot } from "./snapshot.ts";
import { lostSteps, outdatedSteps, removedSteps } from "./staleness.ts";

export const runPipelineFirst = (why: string): Problem => ({
  code: "run_pipeline_first",
  message: `${why}: run the pipeline first.`,
  remedy: "Use ▶ Run pipeline, or 'warren run'.",
});

export const neverPublished = (stepId: string, upstreamId: string): Problem =>
  runPipelineFirst(`${stepId} needs an index map or a table of ${upstreamId} that has never been published`);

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
    // Without a file of macros, a call could silently go to DuckDB's function of the same name.
    ...project.problems.filter(
      ({ code, file }) => code === "duplicate_id" || file?.startsWith(`${MACRO_FOLDER}/`),
    ),
    ...broken.flatMap((step) => problemsOf(snapshot, step)),
  ];
}

/** Refuses a run for faults in the project. If they include to-dos, it points to the steps that could run without them. */
export function refusalFor(snapshot: Snapshot, problems: Problem[]): ProblemError {
  const { problem } = invalidProject(problems);
  const ready = problems.some(({ code }) => code === "todo") ? readySteps(snapshot) : [];
  const partial = `Finish them, or run the steps that are ready: 'warren run --only ${ready.join(" ")}'.`;
  return new ProblemError(ready.length > 0 ? { ...problem, remedy: partial } : problem);
}

export const mapStepsOf = ({ steps }: Snapshot, ids: string[]): MapStep[] =>
  ids.flatMap((id) => steps.get(id) ?? []);

async function refusalOf(
  snapshot: Snapshot,
  { steps: members, mayFollow, only }: Pick<CascadePlan, "steps" | "mayFollow" | "only">,
): Promise<Problem | null> {
  const { manifest, graph, project } = snapshot;
  const own = mapStepsOf(snapshot, [...members, ...mayFollow]).flatMap((step) => problemsOf(snapshot, step));
  const problems = [...generalProblems(snapshot), ...own];
  if (problems.length > 0) return refusalFor(snapshot, problems).problem;
  if (!manifest && !only) return runPipelineFirst("Nothing has been published in this environment");

  const kept = heldOutputs(snapshot).filter(({ shape }) => !members.includes(shape.id));
  if (manifest && cdmKey(manifest) !== cdmKey(project.resolvedCdm.settings) && kept.length > 0)
    return runPipelineFirst("The CDM's version, ids or extensions have changed");
  if (await hasOtherPolicy(snapshot, kept))
    return runPipelineFirst(
      "The privacy policy or its exclude list has changed, and that affects every step",
    );
  const [lost] = await lostSteps(snapshot, kept);
  if (lost) return runPipelineFirst(`The stored rows of ${lost} were deleted`);
  const willRun = new Set([...members, ...outdatedSteps(snapshot).keys()]);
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
    .flatMap((id) => outputOf(manifest, id) ?? [])
    .map((output) => workspace.history.stepRun(computedIn(output), output.shape.id))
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

/** A wiped table loses all its rows. In any other table, only those of the deleted steps go. */
function rowsAtStake({ manifest }: Snapshot, wiped: string[], drops: string[]): Record<string, number> {
  const outputs = manifest?.outputs ?? [];
  const dropped = outputs.filter(({ shape }) => drops.includes(shape.id));
  const tables = [...new Set([...wiped, ...dropped.flatMap(({ shape }) => shape.writes)])].sort();
  return Object.fromEntries(
    tables.map((table) => [table, rowCount(partsOf(wiped.includes(table) ? outputs : dropped, table))]),
  );
}

const NOTHING_STALE: Problem = {
  code: "nothing_stale",
  message: "Nothing is stale.",
  remedy: "There is nothing to re-run.",
};

/** Plans one step's cascade. For a null target it plans the steps of `options.only`, or else all the stale ones. */
export async function planRerun(
  published: Snapshot,
  target: string | null,
  options: RunOptions = {},
): Promise<CascadePlan> {
  requireKnownParams(published, options);
  // The kept steps were built from the last publish's source and params, so those stay unless others are given.
  const snapshot = withOverrides(published, mergeOverrides(published.overrides, options));
  const { shapes, manifest, resolver } = snapshot;
  for (const id of options.only ?? (target === null ? [] : [target])) requireMapStep(snapshot, id);
  const { members, followers, staleUpstream, postAutomationIsDue, anyDue } = await findMembers(
    snapshot,
    target,
    options,
  );
  const steps = members.map(({ id }) => id);
  const drops = removedSteps(snapshot);
  const written = [...members, ...followers].flatMap(({ writes }) => writes);
  const postMayFollow =
    postAutomationIsDue ||
    (options.only && !manifest) ||
    overlap(written, ["person", ...EVENT_TABLES, ...DERIVED_TABLES]);
  const scope = {
    target,
    only: options.only ?? null,
    steps,
    tables: [...new Set(members.flatMap(({ writes }) => writes))].sort(),
    mayFollow: [...followers.map(({ id }) => id), ...(postMayFollow ? [POST_AUTOMATION] : [])],
    drops,
    overrides: snapshot.overrides,
    destination: snapshot.backend.destination,
  };
  const recipes = mapStepsOf(snapshot, [...steps, ...scope.mayFollow]).map((step) =>
    resolver.recipeOf(step.maps),
  );
  return {
    ...scope,
    staleUpstream: [...staleUpstream].map(([id, reasons]) => ({ id, reasons })),
    upgrade: isFromOtherEngine(manifest),
    leftOut: shapes.map(({ id }) => id).filter((id) => !steps.includes(id) && !outputOf(manifest, id)),
    rowsAtStake: rowsAtStake(snapshot, scope.tables, drops),
    lastDurationMs: lastDuration(snapshot, steps),
    refusal: (await refusalOf(snapshot, scope)) ?? (anyDue ? null : NOTHING_STALE),
    token: digestOf([scope, recipes, snapshot.environment, snapshot.publication?.runId]),
  };
}
