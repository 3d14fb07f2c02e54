import type { Problem } from "../../../shared/model/problem.ts";
import type { MapStep } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { codeMapWarnings, constantWarnings, validateStep } from "../../engine/executor/validate.ts";
import { readThresholds } from "../../features/quality/thresholds.ts";
import { limit } from "../../platform/concurrency.ts";
import { collecting } from "../../platform/problems.ts";
import { problemsOf, type Snapshot } from "../snapshot.ts";
import { withEngine } from "../with-engine.ts";

const distinct = (problems: Problem[]): Problem[] =>
  [...Map.groupBy(problems, ({ message }) => message).values()].map(([first]) => first as Problem);

/** What would keep these steps from running. */
export async function validateSteps(
  snapshot: Snapshot,
  engine: Engine,
  steps: MapStep[],
): Promise<Problem[]> {
  const problems: Problem[] = [];
  const circular = snapshot.project.problems.filter(({ code }) => code === "cycle" || code === "limit");
  const turns = limit(4);
  const [, found] = await Promise.all([
    collecting(problems, () => engine.vocabulary()),
    Promise.all(
      steps.map(async (step) => {
        const own = problemsOf(snapshot, step);
        const { views } = snapshot.pantry.ingredientsOf(step.maps);
        const unreadable = views.some(
          ({ file, parts }) => parts.length === 0 || circular.some((problem) => problem.file === file),
        );
        return unreadable ? own : [...own, ...(await turns(() => validateStep(engine, step)))];
      }),
    ),
  ]);
  return distinct([...problems, ...found.flat()]);
}

async function vocabularyWarnings(engine: Engine): Promise<Problem[]> {
  if (!(await engine.vocabulary())?.absent.includes("concept_ancestor")) return [];
  const message =
    "The vocabulary has no CONCEPT_ANCESTOR.csv, so only exposures to a bare ingredient get a drug era.";
  return [{ code: "no_ancestors", message, remedy: "Use the whole Athena download.", warning: true }];
}

export async function projectProblems(snapshot: Snapshot, engine: Engine): Promise<Problem[]> {
  const { project } = snapshot;
  const problems = await validateSteps(snapshot, engine, project.steps);
  await collecting(problems, () => readThresholds(project.checks, project.cdm));
  const maps = project.steps.flatMap((step) => step.maps);
  for (const find of [constantWarnings, codeMapWarnings, vocabularyWarnings]) {
    problems.push(...((await collecting(problems, () => find(engine, maps))) ?? []));
  }
  // What is left lies in views that no step reads.
  return distinct([...problems, ...project.problems.map((problem) => ({ ...problem, warning: true }))]);
}

/** Every fault and warning that can be found without reading rows. */
export function validateProject(snapshot: Snapshot): Promise<Problem[]> {
  return withEngine(snapshot, (engine) => projectProblems(snapshot, engine));
}
