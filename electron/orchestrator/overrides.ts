// `--source` and `--param` replace warren.yaml's values for one run. The publish records them, so that status, lineage
// and later cascades go on reading what the CDM was built from.

import type { Overrides } from "../../shared/model/plan.ts";
import { type Problem, ProblemError } from "../../shared/model/problem.ts";
import type { Environment, Project } from "../../shared/model/project.ts";
import { InputResolver } from "../inputs/input-resolver.ts";
import { expressionsIn } from "../inputs/project/meaning.ts";
import { didYouMean } from "../platform/near-match.ts";
import type { Manifest } from "../state/store/output.ts";
import type { Workspace } from "../state/workspace.ts";

/** The part of a snapshot that overrides change. */
export type Settings = {
  workspace: Workspace;
  /** Its params are those in force: the project's, under the environment's, under the overrides. */
  project: Project;
  environment: Environment;
  resolver: InputResolver;
  /** The source folder and params that warren.yaml gives the environment. */
  declared: Required<Overrides>;
  overrides: Overrides;
};

export const declaredIn = (project: Project, environment: Environment): Required<Overrides> => ({
  source: environment.source,
  params: { ...project.params, ...environment.params },
});

/** The overrides of a publish, without those whose value in warren.yaml has been edited since. */
export function publishedOverrides(manifest: Manifest | null, declared: Required<Overrides>): Overrides {
  if (!manifest?.overrides) return {};
  const { given, replaced } = manifest.overrides;
  const params = Object.entries(given.params ?? {}).filter(
    ([name]) => replaced.params[name] === declared.params[name],
  );
  return mergeOverrides({
    source: replaced.source === declared.source ? given.source : undefined,
    params: Object.fromEntries(params),
  });
}

/** Later ones win. The result has only the keys that override something. */
export function mergeOverrides(...all: Overrides[]): Overrides {
  const source = all.findLast((one) => one.source !== undefined)?.source;
  const params = Object.assign({}, ...all.map((one) => one.params));
  return { ...(source !== undefined && { source }), ...(Object.keys(params).length > 0 && { params }) };
}

/** The snapshot with exactly these overrides applied to warren.yaml. */
export function withOverrides<Base extends Omit<Settings, "resolver" | "overrides">>(
  base: Base,
  overrides: Overrides,
): Base & Settings {
  const params = { ...base.declared.params, ...overrides.params };
  const environment = { ...base.environment, source: overrides.source ?? base.declared.source, params };
  const project = { ...base.project, params };
  return {
    ...base,
    project,
    environment,
    resolver: new InputResolver(project, environment, base.workspace.digests),
    // A value that warren.yaml gives anyway overrides nothing.
    overrides: mergeOverrides({
      source: environment.source === base.declared.source ? undefined : environment.source,
      params: Object.fromEntries(
        Object.entries(params).filter(([name, value]) => value !== base.declared.params[name]),
      ),
    }),
  };
}

/** The params that warren.yaml declares, and those that a step or view reads by name. */
export function paramNames({ project, declared }: Settings): string[] {
  const selections = [
    ...project.steps.flatMap(({ maps }) => maps),
    ...project.views.flatMap(({ parts }) => parts),
  ];
  const read = expressionsIn(selections).flatMap(({ text }) =>
    [...text.matchAll(/\bparam\s*\(\s*'([^']*)'/gi)].map(([, name]) => name as string),
  );
  return [...new Set([...Object.keys(declared.params), ...read])].sort();
}

/** Refuses a misspelt param, which would otherwise leave the intended one at its old value. */
export function requireKnownParams(settings: Settings, { params = {} }: Overrides): void {
  const names = Object.keys(params).length > 0 ? paramNames(settings) : [];
  const unknown = Object.keys(params).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new ProblemError({
    code: "unknown_param",
    message: `The project has no param '${unknown}'.${didYouMean(unknown, names)}`,
    remedy: "Correct the name, or declare it under 'params' in warren.yaml.",
  });
}

/** Warns that a full run goes back to warren.yaml's values, where the last publish had others. */
export function droppedOverrideWarnings(
  last: Overrides,
  given: Overrides,
  { declared }: Settings,
): Problem[] {
  const params = Object.entries(last.params ?? {}).filter(([name]) => given.params?.[name] === undefined);
  const messages = params.map(
    ([name]) => `The last publish was given the param ${name}, and this run is not.`,
  );
  if (last.source !== undefined && given.source === undefined)
    messages.unshift(`The last publish read ${last.source}, and this run reads ${declared.source}.`);
  const remedy = "A full run uses warren.yaml's values unless it is given others. A restore undoes it.";
  return messages.map((message) => ({ code: "override_dropped", message, remedy, warning: true }));
}
