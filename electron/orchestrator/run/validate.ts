import type { Problem } from "../../../shared/model/problem.ts";
import type { MapStep } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { fixedDateWarnings } from "../../engine/executor/privacy/fixed-dates.ts";
import { policyProblems } from "../../engine/executor/privacy/policy-problems.ts";
import { constantWarnings, validateStep } from "../../engine/executor/validate.ts";
import { secretWarnings } from "../../inputs/privacy/secret.ts";
import { filesInSubfolders } from "../../inputs/project/load.ts";
import { declarationProblems } from "../../inputs/source-checks.ts";
import { limit } from "../../platform/concurrency.ts";
import { collecting } from "../../platform/problems.ts";
import { syncServiceOf } from "../../platform/synced-folders.ts";
import { problemsOf, type Snapshot } from "../cascade/snapshot.ts";

export const distinct = (problems: Problem[]): Problem[] =>
  [...Map.groupBy(problems, ({ message }) => message).values()].map(([first]) => first as Problem);

/** What would keep these steps from running. The `unchanged` ones have run as they are, so they are not compiled again. */
export async function validateSteps(
  snapshot: Snapshot,
  engine: Engine,
  steps: MapStep[],
  unchanged = new Set<string>(),
): Promise<Problem[]> {
  const problems: Problem[] = [];
  const circular = snapshot.project.problems.filter(({ code }) => code === "cycle" || code === "limit");
  const turns = limit(4);
  const [, found] = await Promise.all([
    collecting(problems, () => engine.vocabulary()),
    Promise.all(
      steps.map(async (step) => {
        const own = problemsOf(snapshot, step);
        const { views } = snapshot.resolver.dependenciesOf(step.maps);
        const unreadable = views.some(
          ({ file, parts }) => parts.length === 0 || circular.some((problem) => problem.file === file),
        );
        return unreadable || unchanged.has(step.id)
          ? own
          : [...own, ...(await turns(() => validateStep(engine, step)))];
      }),
    ),
  ]);
  const { project, resolver } = snapshot;
  const declared = await declarationProblems(
    engine.context,
    resolver,
    project,
    await engine.sources.wanted(),
  );
  return distinct([...problems, ...declared, ...found.flat(), ...(await policyProblems(engine, steps))]);
}

async function vocabularyWarnings(engine: Engine): Promise<Problem[]> {
  if (!(await engine.vocabulary())?.absent.includes("concept_ancestor")) return [];
  const message =
    "The vocabulary has no CONCEPT_ANCESTOR.csv, so only exposures to a bare ingredient get a drug era.";
  return [{ code: "no_ancestors", message, remedy: "Use the whole Athena download.", warning: true }];
}

async function syncWarnings({ project }: Engine): Promise<Problem[]> {
  const service = await syncServiceOf(project.dataFolder);
  if (!service) return [];
  const message = `${project.dataFolder} holds patient data, and ${service} copies it off this machine.`;
  const remedy = "Move that folder elsewhere, and give its path as 'data' in warren.yaml.";
  return [{ code: "data_is_synced", message, remedy, warning: true }];
}

async function partitionWarnings({ project, environment }: Engine): Promise<Problem[]> {
  if (!environment.partitions || project.patientColumns.length > 0) return [];
  const message = "No source names its patient column, so no map can run in partitions.";
  const remedy = "Name them in warren.yaml, as in 'sources: { labs.csv: { patient: subject_id } }'.";
  return [{ code: "no_patient_column", message, remedy, warning: true }];
}

async function subfolderWarnings({ project }: Engine): Promise<Problem[]> {
  return (await filesInSubfolders(project.folder)).map((file) => ({
    code: "unread_file",
    message: `${file} is not read, because it is in a subfolder.`,
    remedy: `Move it up to ${file.split("/")[0]}/. A subfolder whose name begins with _ is passed over without this warning.`,
    warning: true,
  }));
}

/** What `validate` and a run both warn of. The steps must have been through `validateSteps`. */
export async function findWarnings(snapshot: Snapshot, engine: Engine, steps: MapStep[]): Promise<Problem[]> {
  const { project, environment } = snapshot;
  const problems = secretWarnings(environment.privacy);
  const maps = steps.flatMap((step) => step.maps);
  for (const find of [
    constantWarnings,
    fixedDateWarnings,
    vocabularyWarnings,
    syncWarnings,
    partitionWarnings,
    subfolderWarnings,
  ]) {
    problems.push(...((await collecting(problems, () => find(engine, maps))) ?? []));
  }
  // A fault in a view that no step reads stops nothing.
  const owned =
    project.problems.length > 0 ? project.steps.flatMap((step) => problemsOf(snapshot, step)) : [];
  const unread = project.problems.filter(
    ({ message }) => !owned.some((problem) => problem.message === message),
  );
  return distinct([...problems, ...unread.map((problem) => ({ ...problem, warning: true }))]);
}
