// Runs a project's tests through the real compiler and executor, in a scratch store. It opens no history, source or CDM.
import type { TestFailure, TestFilter, TestResult } from "../../../shared/model/mapping-test.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { MapStep } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { runPostAutomation } from "../../engine/executor/post-automation.ts";
import { runStep } from "../../engine/executor/run-step.ts";
import { scratchRegister } from "../../engine/executor/stable-ids.ts";
import type { Drafts } from "../../inputs/project/load.ts";
import { shapeOf } from "../../inputs/project/step-shape.ts";
import { buildGraph } from "../../orchestrator/cascade/graph.ts";
import { cycleProblem } from "../../orchestrator/cascade/snapshot.ts";
import { allEnded, limit, remember } from "../../platform/concurrency.ts";
import { digestOf } from "../../platform/digest.ts";
import { threadCount } from "../../platform/instance.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { collecting, invalidProject } from "../../platform/problems.ts";
import type { StepOutput } from "../../state/store/output.ts";
import { compareRejects, compareTable } from "./compare.ts";
import { filesGivenFor, TestEngine } from "./given-sources.ts";
import { type MapNode, mapNodes, planTest, type TestPlan } from "./needed-maps.ts";
import { type MappingTest, readTests } from "./read-tests.ts";

const asFailure = ({ message, remedy }: Problem): TestFailure => ({
  message,
  details: remedy && remedy !== "Correct the file." ? [remedy] : [],
});

class TestRunner {
  readonly #shared: Engine;
  /** By a digest of a map and of all the rows that reach it. Tests share an output only where each would have made the same. */
  readonly #outputs = new Map<string, Promise<StepOutput>>();
  #runs = 0;

  constructor(shared: Engine) {
    this.#shared = shared;
  }

  async failuresOf(test: MappingTest, plan: TestPlan): Promise<TestFailure[]> {
    const engine = new TestEngine(this.#shared, test.given);
    const ran = await this.#runMaps(engine, test, plan.nodes);
    const outputs = ran.map(({ output }) => output);
    if (plan.derived) {
      const output = await runPostAutomation(engine, this.#job([...outputs]), undefined);
      outputs.push({ ...output, parts: output.parts.filter(({ table }) => plan.derived?.includes(table)) });
    }
    const failures = await allEnded([
      compareRejects(engine, ran, test),
      ...test.expected.map((table) => compareTable(engine, outputs, table, test.exact)),
    ]);
    return failures.flat();
  }

  #job(earlier: StepOutput[]) {
    return { runId: ++this.#runs, earlier, register: scratchRegister(), onProgress() {} };
  }

  async #runMaps(engine: Engine, { given }: MappingTest, nodes: MapNode[]) {
    const ran: (MapNode & { key: string; output: StepOutput })[] = [];
    for (const node of nodes) {
      const earlier = ran.filter(({ position }) => node.needs.some((needed) => needed.position === position));
      const files = engine.resolver
        .dependenciesOf([node.map])
        .sources.flatMap((source) => filesGivenFor(source, given));
      const rows = files.map((file) => [file.name, file.rows.map((row) => [...row])]);
      const key = digestOf([node.position, rows, earlier.map((one) => one.key)]);
      // Every rejection is kept, so that the test can expect it.
      const step = { ...node.step, maps: [{ ...node.map, tolerance: { rows: Infinity } }] };
      const output = await remember(this.#outputs, key, () =>
        runStep(engine, step, this.#job(earlier.map((one) => one.output))),
      );
      ran.push({ ...node, key, output });
    }
    return ran;
  }
}

/** A column that no mapping reads is harmless, unless it is a misspelling that leaves the real one empty. */
async function misspeltColumns(
  engine: Engine,
  { given }: MappingTest,
  { nodes }: TestPlan,
): Promise<TestFailure[]> {
  const wanted = await engine.sources.wanted();
  const hints = engine.resolver.dependenciesOf(nodes.map(({ map }) => map)).sources.flatMap((source) =>
    filesGivenFor(source, given).flatMap(({ name, rows }) => {
      const columns = new Set(rows.flatMap((row) => [...row.keys()]));
      const read = wanted.get(source.name) ?? new Set<string>();
      return [...columns.difference(read)].flatMap((column) => {
        const hint = didYouMean(column, read.difference(columns));
        return hint ? `No mapping reads the column '${column}' of ${name}.${hint}` : [];
      });
    }),
  );
  return [...new Set(hints)].map((message) => ({ message, details: [] }));
}

/** `engine` must have a scratch store. A step or view that cannot be read stops all the tests, since any might need it. */
export async function runTests(engine: Engine, filter: TestFilter, drafts: Drafts): Promise<TestResult[]> {
  const { project, resolver } = engine;
  const steps = new Map(project.steps.map((step) => [step.id, step]));
  const { order, cycle } = buildGraph(project.steps.map(shapeOf));
  const isUnfinished = ({ code }: Problem): boolean => code === "todo" || code === "required_field";
  const faults = [
    ...(cycle ? [cycleProblem(cycle, steps)] : []),
    ...project.problems.filter((one) => !isUnfinished(one)),
  ];
  if (faults.length > 0) throw invalidProject(faults);
  if (filter.step !== undefined && !steps.has(filter.step)) {
    const message = `There is no step '${filter.step}' with a mapping.${didYouMean(filter.step, steps.keys())}`;
    throw new ProblemError({ code: "unknown_step", message, remedy: "'warren status' lists the steps." });
  }

  const nodes = mapNodes(order.map(({ id }) => steps.get(id) as MapStep));
  const tests = await readTests(project, resolver, drafts);
  const stepId = filter.step ?? project.steps.find(({ file }) => file === filter.file)?.id;
  const isNamed = ({ name, at }: MappingTest): boolean =>
    !filter.names?.length ||
    filter.names.some((part) => `${name}\n${at.file}`.toLowerCase().includes(part.toLowerCase()));

  const runner = new TestRunner(engine);
  const running = limit(threadCount() * 2);
  const results = tests.filter(isNamed).flatMap((test) => {
    if (filter.file && stepId === undefined && test.at.file !== filter.file) return [];
    const plan = planTest(project, resolver, nodes, test);
    const ids = [...new Set(plan.nodes.map(({ step }) => step.id))];
    // A test that cannot be read might be about any step, so it is always reported.
    if (stepId !== undefined && !ids.includes(stepId) && test.problems.length === 0) return [];
    return running(async (): Promise<TestResult> => {
      const files = resolver
        .dependenciesOf(plan.nodes.map(({ map }) => map))
        .selections.map(({ at }) => at.file);
      const problems = [
        ...test.problems,
        ...project.problems.filter(({ file }) => files.includes(file ?? "")),
      ];
      const found =
        problems.length > 0 ? [] : await collecting(problems, () => runner.failuresOf(test, plan));
      const failures = [...problems.map(asFailure), ...(found ?? [])];
      // A test that expects no row at all could pass just because of a misspelling.
      if (failures.length > 0 || test.expected.every(({ rows }) => rows.length === 0))
        failures.push(...(await misspeltColumns(engine, test, plan)));
      return {
        name: test.name,
        status: failures.length > 0 ? "failed" : "passed",
        ...test.at,
        steps: ids,
        failures,
      };
    });
  });
  return allEnded(results);
}
