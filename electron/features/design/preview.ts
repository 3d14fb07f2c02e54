import { formatCount } from "../../../shared/format.ts";
import type { Fault, Preview, PreviewRows } from "../../../shared/model/design.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Selection } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { PlanFaults } from "../../engine/executor/planner.ts";
import { describePolicy } from "../../engine/executor/privacy/describe.ts";
import type { StepOutput } from "../../state/store/output.ts";
import { faultOf, withMarkedPlaces, without } from "./faults.ts";
import { publishedLookups } from "./lookups.ts";
import { isTableMap } from "./outline.ts";
import { previewRows } from "./preview-rows.ts";
import { asSampled, sampleLimits } from "./sample.ts";

function faultsIn(error: unknown, file: string): Fault[] {
  if (error instanceof PlanFaults)
    return error.faults.map(({ column, problem }) => faultOf(problem, file, column));
  if (error instanceof ProblemError)
    return (error.problem.causes ?? [error.problem]).map((cause) => faultOf(cause, file));
  throw error;
}

/** What the counts mean for a run. */
function outcomeOf(selection: Selection, { counts }: PreviewRows, complete: boolean): string[] {
  const { read, rejected, added } = counts;
  const tolerance = isTableMap(selection) ? selection.tolerance : { rows: Infinity };
  const fails = "rows" in tolerance ? rejected > tolerance.rows : rejected > tolerance.share * read + 1e-9;
  const rows = complete || "rows" in tolerance ? "With these problem rows" : "At this rate of problem rows";
  return [
    ...(fails ? [`${rows}, a run would fail. Correct them, or tolerate more in the map's settings.`] : []),
    ...(added > 0 ? [`Some source rows make several rows each, ${formatCount(added)} more in all.`] : []),
  ];
}

function policyCaveats({ environment, cdm }: Engine, selection: Selection): string[] {
  const effects = isTableMap(selection) ? describePolicy(environment.privacy, cdm, selection) : [];
  return effects.length > 0
    ? [`These are the true values, which a run does not publish. ${effects.join(" ")}`]
    : [];
}

/** The rows that a map or part gives for the first rows of its sources. Unfinished and faulty fields are left out. */
export async function previewSelection(
  engine: Engine,
  whole: Selection,
  published: StepOutput[],
): Promise<Preview> {
  const faults: Fault[] = [];
  let output: Preview["output"] = null;
  let rest: Selection | null = withMarkedPlaces({
    ...whole,
    columns: whole.columns.filter(({ kind }) => kind !== "todo"),
  });
  while (rest && !output) {
    try {
      const lookups = await publishedLookups(engine, rest, published);
      output = { ...(await previewRows(engine, lookups)), complete: true, caveats: lookups.caveats };
    } catch (error) {
      const found = faultsIn(error, whole.at.file);
      faults.push(...found);
      for (const { key } of found) rest &&= without(rest, key);
    }
  }

  const { complete, caveats } = await sampleLimits(engine, whole);
  return {
    faults: complete
      ? faults
      : faults.map((fault) => ({ ...fault, problem: asSampled(engine, fault.problem) })),
    output: output && {
      ...output,
      complete,
      caveats: [
        ...outcomeOf(whole, output, complete),
        ...output.caveats,
        ...caveats,
        ...policyCaveats(engine, whole),
      ],
    },
  };
}
