import type { Problem } from "../../../shared/model/problem.ts";
import type { Column, MapStep, Place, Selection, TableMap } from "../../../shared/model/project.ts";
import { readCodeMap } from "../../inputs/vocabulary/code-map.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { collecting, faultAt } from "../../platform/problems.ts";
import { compileSelection } from "../compiler/compile.ts";
import { nodesOf, type Tree } from "../compiler/expression/tree.ts";
import type { Plan } from "../compiler/plan.ts";
import type { Engine } from "./engine.ts";
import { inputRows, schemaOnlyPlan } from "./views.ts";

async function checkCodeSystems(engine: Engine, selection: Selection, problems: Problem[]): Promise<void> {
  const concepts = selection.joins.filter((join) => join.kind === "concept");
  if (concepts.length === 0) return;
  // A file that is switched off has no codes to look up.
  if ((await inputRows(engine, selection.input, new Set(), true)).relation.absent) return;
  const vocabulary = await engine.vocabulary();
  for (const { at, codeMap, vocabularies, system } of concepts) {
    if (codeMap)
      await collecting(problems, () => readCodeMap(engine.context, engine.project.folder, codeMap));
    if (!vocabulary && (vocabularies.length > 0 || system)) {
      const message = `'concept' needs a vocabulary, and the environment '${engine.environment.name}' has none.`;
      problems.push(
        faultAt(at, "no_vocabulary", message, "Set 'vocabulary' in warren.yaml to an Athena download.")
          .problem,
      );
    }
    for (const name of vocabularies) {
      if (!vocabulary || vocabulary.systems.includes(name)) continue;
      const message = `The vocabulary has no concepts of the code system '${name}'.${didYouMean(name, vocabulary.systems)}`;
      problems.push(
        faultAt(
          at,
          "unknown_code_system",
          message,
          "Download a vocabulary that includes it, or correct the name.",
        ).problem,
      );
    }
  }
}

/** The whole numbers that an expression can give as they stand. */
function resultsOf(tree: Tree): string[] {
  if (tree.kind === "literal") return tree.text === undefined ? [] : [tree.text];
  return tree.kind === "choice"
    ? tree.results.flatMap((position) => (tree.operands[position] ? resultsOf(tree.operands[position]) : []))
    : [];
}

function constantConcepts(engine: Engine, column: Column): number[] {
  const tree = column.kind === "expression" && engine.parser.known(column.value);
  const texts = tree && [...nodesOf(tree)].length < 1000 ? resultsOf(tree) : [];
  if (column.kind === "constant") texts.push(column.value);
  if (column.kind === "values")
    texts.push(...column.values.map(([, value]) => value), column.otherwise ?? "");
  return [...new Set(texts.filter((text) => /^[1-9]\d{0,9}$/.test(text)).map(Number))];
}

/** Warnings for constant concept ids that the vocabulary lacks, or does not hold as standard. */
export async function constantWarnings(engine: Engine, maps: TableMap[]): Promise<Problem[]> {
  const uses: { id: number; name: string; at: Place }[] = maps
    .flatMap((map) => map.columns)
    .filter(({ name }) => /_concept_id(_\d)?$/.test(name))
    .flatMap((column) => constantConcepts(engine, column).map((id) => ({ id, ...column })));
  const vocabulary = uses.length > 0 && (await engine.vocabulary());
  if (!vocabulary) return [];
  const concepts = new Map(
    (await vocabulary.concepts([...new Set(uses.map(({ id }) => id))])).map((concept) => [
      concept.id,
      concept,
    ]),
  );
  return uses.flatMap(({ id, name, at }) => {
    const concept = concepts.get(id);
    if (concept && ((concept.standard && concept.valid) || name.includes("source_concept"))) return [];
    const message = concept
      ? `Concept ${id} (${concept.name}) is not standard.`
      : `The vocabulary has no concept ${id}.`;
    return [
      {
        ...faultAt(at, "constant_concept", message, `Choose a standard concept for ${name}.`).problem,
        warning: true,
      },
    ];
  });
}

/** The faults of a map or a view's part against the CDM and its sources' headers. No rows are read. */
export async function validateSelection(engine: Engine, selection: Selection): Promise<Problem[]> {
  const problems: Problem[] = [];
  await collecting(problems, () => schemaOnlyPlan<Plan>(engine, selection, compileSelection));
  return problems;
}

/** The same for a step, and for the code systems that it uses. */
export async function validateStep(engine: Engine, step: MapStep): Promise<Problem[]> {
  const problems = (await Promise.all(step.maps.map((map) => validateSelection(engine, map)))).flat();
  for (const selection of engine.resolver.dependenciesOf(step.maps).selections) {
    await collecting(problems, () => checkCodeSystems(engine, selection, problems));
  }
  return problems.map((problem) => ({ ...problem, stepId: step.id }));
}
