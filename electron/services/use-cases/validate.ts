import type { Problem } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { codeMapWarnings, constantWarnings } from "../../engine/executor/validate.ts";
import { readThresholds } from "../../features/quality/thresholds.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { distinct, validateSteps } from "../../orchestrator/run/validate.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import { collecting } from "../../platform/problems.ts";

async function vocabularyWarnings(engine: Engine): Promise<Problem[]> {
  if (!(await engine.vocabulary())?.absent.includes("concept_ancestor")) return [];
  const message =
    "The vocabulary has no CONCEPT_ANCESTOR.csv, so only exposures to a bare ingredient get a drug era.";
  return [{ code: "no_ancestors", message, remedy: "Use the whole Athena download.", warning: true }];
}

async function projectProblems(snapshot: Snapshot, engine: Engine): Promise<Problem[]> {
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
  return withEngine(snapshot, (engine) => projectProblems(snapshot, engine), { signal: snapshot.signal });
}
