import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import type { StepShape } from "../../../shared/model/plan.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Environment, MapStep, Project } from "../../../shared/model/project.ts";
import { type Drafts, loadProject } from "../../inputs/project/load.ts";
import { withPolicyLookups } from "../../inputs/project/privacy.ts";
import { shapeOf } from "../../inputs/project/step-shape.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import type { Publication } from "../../state/history/history.ts";
import { type Manifest, outputOf, type StepOutput } from "../../state/store/output.ts";
import type { Workspace } from "../../state/workspace.ts";
import type { Backend } from "../../targets/backend.ts";
import { declaredIn, publishedOverrides, type Settings, withOverrides } from "../overrides.ts";
import { backendFor } from "../publish/backends.ts";
import { finishInterruptedPublish } from "../publish/publish.ts";
import { withLastTime } from "./cascade.ts";
import { buildGraph, type Graph } from "./graph.ts";

/** The project's files and one environment's published state, read at one moment. */
export type Snapshot = Settings & {
  cdm: CdmDefinition;
  backend: Backend;
  graph: Graph;
  /** In run order, each joined with what it wrote and read last time. */
  shapes: StepShape[];
  steps: Map<string, MapStep>;
  publication: Publication | null;
  manifest: Manifest | null;
  previous: Manifest | null;
  /** Stops long work on this snapshot: a run's abort, or the closing of the project. */
  signal?: AbortSignal;
};

export function pickEnvironment({ environments }: Project, name: string | undefined): Environment {
  const environment = environments.find((candidate) => name === undefined || candidate.name === name);
  if (environment) return environment;
  const names = environments.map((candidate) => candidate.name);
  throw new ProblemError({
    code: "unknown_environment",
    message: `warren.yaml has no environment '${name}'.${didYouMean(name ?? "", names)}`,
    remedy: `Choose from ${names.join(", ")}.`,
  });
}

export const nothingPublished = ({ name }: Environment): ProblemError =>
  new ProblemError({
    code: "nothing_published",
    message: `Environment '${name}' has no published CDM yet.`,
    remedy: "Run the pipeline first.",
  });

export function cycleProblem(cycle: string[], steps: Map<string, MapStep>): Problem {
  const step = steps.get(cycle[0] as string) as MapStep;
  const reads = cycle.some((id) => steps.get(id)?.maps.some((map) => map.reads));
  const message = `Steps look up each other's ids${reads ? " or read each other's tables" : ""} in a cycle: ${[...cycle, step.id].join(" → ")}.`;
  return faultAt(
    step.maps[0]?.at ?? { file: step.file, line: 1 },
    "cycle",
    message,
    `Remove one of the lookups${reads ? " or reads" : ""}, or split a step.`,
  ).problem;
}

export async function takeSnapshot(
  workspace: Workspace,
  environmentName?: string,
  drafts?: Drafts,
): Promise<Snapshot> {
  await finishInterruptedPublish(workspace);
  const project = await loadProject(workspace.folder, drafts);
  if (project.dataFolder !== workspace.paths.data) {
    throw new ProblemError({
      code: "data_folder_changed",
      message: `warren.yaml now keeps the project's data in ${project.dataFolder}.`,
      remedy: `Close the project, move ${workspace.paths.data} there, and open it again.`,
    });
  }
  const environment = pickEnvironment(project, environmentName);
  const publication = workspace.history.publication(environment.name);
  const manifest = publication?.manifest ?? null;

  project.steps = project.steps.map((step) =>
    withPolicyLookups(step, environment.privacy, project.resolvedCdm),
  );
  // A step whose file cannot be read is not treated as deleted: it keeps the shape that it was published with.
  const lastShape = (step: MapStep): StepShape | undefined =>
    (
      manifest?.outputs.find(
        ({ stepFile, shape }) => stepFile === step.file && !project.steps.some(({ id }) => id === shape.id),
      ) ?? outputOf(manifest, step.id)
    )?.shape;
  const shapes = project.steps.map((step) => (step.broken && lastShape(step)) || shapeOf(step));
  project.steps = project.steps.map((step, position) => ({ ...step, id: shapes[position]?.id ?? step.id }));
  const steps = new Map(project.steps.map((step) => [step.id, step]));
  const graph = buildGraph(shapes);
  if (graph.cycle) project.problems.unshift(cycleProblem(graph.cycle, steps));

  const declared = declaredIn(project, environment);
  const snapshot = {
    workspace,
    project,
    environment,
    cdm: project.resolvedCdm,
    backend: await backendFor(workspace, environment),
    declared,
    graph,
    shapes: graph.order.map((shape) => withLastTime(shape, outputOf(manifest, shape.id)?.shape)),
    steps,
    publication,
    manifest,
    previous: publication?.previous ?? null,
  };
  return withOverrides(snapshot, publishedOverrides(manifest, declared));
}

/** The published outputs of the map steps that still exist, in today's run order. */
export function heldOutputs({ graph, manifest }: Snapshot): StepOutput[] {
  return graph.order.flatMap(({ id }) => outputOf(manifest, id) ?? []);
}

/** The faults in the project's files that keep a step from running. */
export function problemsOf({ project, resolver }: Snapshot, step: MapStep): Problem[] {
  const files = [step.file, ...resolver.dependenciesOf(step.maps).views.map(({ file }) => file)];
  return project.problems
    .filter(({ file }) => files.includes(file ?? ""))
    .map((problem) => ({ ...problem, stepId: step.id }));
}
