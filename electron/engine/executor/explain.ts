import type { ExplainedPlan } from "../../../shared/model/plan.ts";
import type { MapStep, Selection, TableMap } from "../../../shared/model/project.ts";
import { compileSelection } from "../compiler/compile.ts";
import { describeAssumption, describePlan } from "../compiler/explain.ts";
import { describePlacement } from "../compiler/explain-placement.ts";
import type { Engine } from "./engine.ts";
import { describePolicy } from "./privacy/describe.ts";
import { schemaOnlyPlan } from "./views.ts";

/** The plans of a step's maps, then of the views that they read. No rows are read. */
export function explainPlans(engine: Engine, step: MapStep): Promise<ExplainedPlan[]> {
  const explain = async (selection: Selection, title: (from: string) => string): Promise<ExplainedPlan> => {
    const { plan, sql, inputs, assumptions } = await schemaOnlyPlan(engine, selection, compileSelection);
    return {
      title: title(`${inputs.get(selection.input)?.relation.label}`),
      operators: [
        ...describePlan(plan),
        ...("tables" in plan
          ? describePolicy(engine.environment.privacy, engine.cdm, selection as TableMap)
          : []),
      ],
      constants: "tables" in plan ? Object.assign({}, ...plan.tables.map(({ constants }) => constants)) : {},
      assumptions: [...new Set(assumptions.flatMap(describeAssumption))],
      partitioning:
        engine.project.patientColumns.length > 0 || engine.environment.partitions
          ? describePlacement(
              selection,
              plan,
              [...inputs.values()].map(({ relation }) => relation),
            )
          : null,
      sql: sql(plan.rows),
    };
  };
  const { views } = engine.resolver.dependenciesOf(step.maps);
  return Promise.all([
    ...step.maps.map((map) => explain(map, (from) => `${from} → ${map.table}`)),
    ...views.flatMap(({ id, parts }) =>
      parts.map((part, position) =>
        explain(
          part,
          () =>
            `view ${id}${part.sqlInput ? `, input ${part.sqlInput.name} of its SQL` : parts.length > 1 ? `, part ${position + 1}` : ""}`,
        ),
      ),
    ),
  ]);
}
