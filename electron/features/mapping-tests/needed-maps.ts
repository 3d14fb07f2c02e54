// Works out which maps a test has to run. The others can neither change its result nor make it fail.
import type { StepShape } from "../../../shared/model/plan.ts";
import type { Input, MapStep, Project, TableMap } from "../../../shared/model/project.ts";
import type { InputResolver } from "../../inputs/input-resolver.ts";
import { shapeOf } from "../../inputs/project/step-shape.ts";
import { dependsOn, overlap } from "../../orchestrator/cascade/graph.ts";
import { type DERIVED_TABLES, EVENT_TABLES, FILLED_COLUMNS } from "../../state/store/consumed.ts";
import { filesGivenFor } from "./given-sources.ts";
import type { GivenFile, MappingTest } from "./read-tests.ts";

/** One map, with the earlier maps whose ids, keys or rows it takes. */
export type MapNode = { step: MapStep; map: TableMap; position: number; shape: StepShape; needs: MapNode[] };

const DERIVED_FROM: Record<string, string[]> = {
  observation_period: ["person", ...EVENT_TABLES],
  condition_era: ["condition_occurrence"],
  drug_era: ["drug_exposure"],
} satisfies Record<(typeof DERIVED_TABLES)[number], string[]>;

/** Every map of the project. `steps` are in run order, and so is the result. */
export function mapNodes(steps: MapStep[]): MapNode[] {
  const nodes: MapNode[] = [];
  for (const step of steps) {
    for (const map of step.maps) {
      const shape = shapeOf({ ...step, maps: [map] });
      const needs = nodes.filter(
        ({ shape: earlier }) =>
          dependsOn(shape, earlier) ||
          overlap(earlier.writes, shape.writes) ||
          overlap(earlier.sequences, shape.sequences),
      );
      nodes.push({ step, map, position: nodes.length, shape, needs });
    }
  }
  return nodes;
}

function mayHaveRows(project: Project, input: Input, given: GivenFile[]): boolean {
  if (input.kind === "source") return filesGivenFor(input.source, given).length > 0;
  if (input.kind === "cdm") return true;
  const parts = project.views.find(({ id }) => id === input.id)?.parts ?? [];
  // A group of no rows at all is still one row, and SQL can make rows of none.
  return parts.some(
    (part) => part.sqlInput || part.groupBy?.length === 0 || mayHaveRows(project, part.input, given),
  );
}

export type TestPlan = {
  /** In run order. */
  nodes: MapNode[];
  /** The tables that the test takes from post-automation, or null if that need not run. */
  derived: string[] | null;
};

export function planTest(
  project: Project,
  resolver: InputResolver,
  all: MapNode[],
  test: MappingTest,
): TestPlan {
  const tables = test.expected.map(({ table }) => table);
  const cells = test.expected.flatMap(({ rows }) => rows).flatMap((row) => row.cells);
  const derived = tables.filter(
    (table) => table in DERIVED_FROM && !all.some(({ shape }) => shape.writes.includes(table)),
  );
  const filled = cells.some(({ field }) => FILLED_COLUMNS.some(({ column }) => column === field.name));
  const written = [...tables, ...derived.flatMap((table) => DERIVED_FROM[table] ?? [])];
  const keyed = cells.flatMap(({ value }) => (value && typeof value === "object" ? value.table : []));
  // A test that says that nothing is rejected is about all that it gives.
  const rejected = test.given.filter(
    ({ name }) => test.rejects?.length === 0 || test.rejects?.some(({ from }) => from === name),
  );

  const live = all.filter(({ map }) => mayHaveRows(project, map.input, test.given));
  const needed = new Set(
    live.filter(
      ({ map, shape }) =>
        overlap(shape.writes, written) ||
        overlap(shape.stores, keyed) ||
        resolver
          .dependenciesOf([{ ...map, joins: [] }])
          .sources.some((source) => filesGivenFor(source, rejected).length > 0),
    ),
  );
  for (const node of needed)
    for (const earlier of node.needs) if (live.includes(earlier)) needed.add(earlier);
  return {
    nodes: live.filter((node) => needed.has(node)),
    derived: derived.length > 0 || filled ? derived : null,
  };
}
