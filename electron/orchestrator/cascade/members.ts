import type { StepShape } from "../../../shared/model/plan.ts";
import { POST_AUTOMATION } from "../../../shared/model/project.ts";
import type { RunOptions } from "../../../shared/model/run.ts";
import { isFromOtherEngine, outputOf } from "../../state/store/output.ts";
import { cascadeOf, possibleFollowers } from "./cascade.ts";
import { allUpstreamOf } from "./graph.ts";
import { problemsOf, type Snapshot } from "./snapshot.ts";
import { failedAttempt, outdatedSteps, staleReasons } from "./staleness.ts";

export type Members = {
  members: StepShape[];
  /** The steps that run too if what they consume changes. */
  followers: StepShape[];
  /** The steps outside the cascade whose index maps it reads and which are stale or unpublished, with the reasons. */
  staleUpstream: Map<string, string[]>;
  postAutomationIsDue: boolean;
  /** Whether any of the steps that were looked at is stale or has failed. */
  anyDue: boolean;
};

/** The map steps that have no to-do or other fault in their files, and look up no step that has. */
export function readySteps(snapshot: Snapshot): string[] {
  const { project, graph } = snapshot;
  const faulty = new Set(
    project.problems.length > 0
      ? project.steps.filter((step) => problemsOf(snapshot, step).length > 0).map(({ id }) => id)
      : [],
  );
  for (const shape of graph.order) {
    if (faulty.size > 0 && allUpstreamOf([shape], graph.order).some(({ id }) => faulty.has(id)))
      faulty.add(shape.id);
  }
  return graph.order.map(({ id }) => id).filter((id) => !faulty.has(id));
}

async function staleAmong(snapshot: Snapshot, ids: string[]): Promise<Map<string, string[]>> {
  if (!snapshot.manifest) return new Map(ids.map((id) => [id, ["it has not run yet"]]));
  const stale = ids.length > 0 ? await staleReasons(snapshot, ids) : new Map();
  return new Map(ids.flatMap((id) => (stale.has(id) ? [[id, stale.get(id)]] : [])));
}

/** Chooses the steps of a re-run: those that `only` names, or one target, or else all that are stale or failed. */
export async function findMembers(
  snapshot: Snapshot,
  target: string | null,
  { only, withUpstream }: RunOptions,
): Promise<Members> {
  const { shapes, manifest, graph } = snapshot;
  const named = only ?? (target === null ? null : [target]);
  const stale = await staleReasons(snapshot, named ? [POST_AUTOMATION] : undefined);
  const isDue = (id: string): boolean => stale.has(id) || failedAttempt(snapshot, id) !== null;
  const isPublished = (id: string): boolean => outputOf(manifest, id) !== undefined;
  const targets = [
    ...(named ?? shapes.map(({ id }) => id).filter(isDue)),
    // Rows that another version of Warren wrote are never carried into a new publish.
    ...(isFromOtherEngine(manifest) ? shapes.map(({ id }) => id).filter(isPublished) : []),
  ];
  // An unpublished step has no rows to wipe. It joins through a shared table only if it could run, and never a partial run.
  const joiners = only ? [] : readySteps(snapshot);
  const outdated = [...outdatedSteps(snapshot).keys()];

  for (;;) {
    const candidates = shapes.filter(
      ({ id }) => isPublished(id) || targets.includes(id) || joiners.includes(id),
    );
    const members = cascadeOf(targets, candidates);
    const ids = members.map(({ id }) => id);
    // An unpublished step has consumed nothing, so it cannot follow. Before any publish, a plan shows those that will.
    const mayRun = shapes.filter(({ id }) => ids.includes(id) || isPublished(id) || !(manifest || only));
    const followers = possibleFollowers(ids, outdated, mayRun);
    const readers = graph.order.filter(
      ({ id }) => ids.includes(id) || followers.some((one) => one.id === id),
    );
    const upstream = allUpstreamOf(readers, graph.order).filter(({ id }) => !ids.includes(id));
    const staleUpstream = await staleAmong(
      snapshot,
      upstream.map(({ id }) => id),
    );
    if (staleUpstream.size === 0 || !(only || withUpstream))
      return {
        members,
        followers,
        staleUpstream,
        postAutomationIsDue: isDue(POST_AUTOMATION),
        anyDue: members.length > 0 || stale.size > 0 || isDue(POST_AUTOMATION),
      };
    targets.push(...staleUpstream.keys());
  }
}
