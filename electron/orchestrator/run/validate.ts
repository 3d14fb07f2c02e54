import type { Problem } from "../../../shared/model/problem.ts";
import type { MapStep } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { validateStep } from "../../engine/executor/validate.ts";
import { limit } from "../../platform/concurrency.ts";
import { collecting } from "../../platform/problems.ts";
import { problemsOf, type Snapshot } from "../cascade/snapshot.ts";

export const distinct = (problems: Problem[]): Problem[] =>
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
        const { views } = snapshot.resolver.dependenciesOf(step.maps);
        const unreadable = views.some(
          ({ file, parts }) => parts.length === 0 || circular.some((problem) => problem.file === file),
        );
        return unreadable ? own : [...own, ...(await turns(() => validateStep(engine, step)))];
      }),
    ),
  ]);
  return distinct([...problems, ...found.flat()]);
}
