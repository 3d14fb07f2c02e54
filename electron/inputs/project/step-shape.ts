import type { StepShape } from "../../../shared/model/plan.ts";
import type { MapStep } from "../../../shared/model/project.ts";

const distinct = (names: (string | null)[]): string[] =>
  [...new Set(names)].filter((name) => name !== null).sort();

export function shapeOf({ id, maps }: MapStep): StepShape {
  return {
    id,
    writes: distinct(maps.map((map) => map.table)),
    sequences: distinct(maps.map((map) => map.sequence)),
    stores: distinct(maps.map((map) => (map.indexKey ? map.table : null))),
    looksUp: distinct(
      maps.flatMap((map) => map.joins).map((join) => (join.kind === "lookup" ? join.table : null)),
    ),
  };
}
