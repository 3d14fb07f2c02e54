import { tablesOf, targetsOf } from "../../../shared/model/by-domain.ts";
import type { StepShape } from "../../../shared/model/plan.ts";
import type { MapStep } from "../../../shared/model/project.ts";

const distinct = (names: (string | null)[]): string[] =>
  [...new Set(names)].filter((name) => name !== null).sort();

export function shapeOf({ id, maps, policyReads }: MapStep): StepShape {
  const reads = distinct([...maps.flatMap((map) => map.reads ?? []), ...(policyReads?.tables ?? [])]);
  return {
    id,
    ...(reads.length > 0 && { reads }),
    writes: distinct(maps.flatMap(tablesOf)),
    sequences: distinct(maps.flatMap(targetsOf).map(({ sequence }) => sequence)),
    stores: distinct(maps.filter(({ indexKey }) => indexKey).flatMap(tablesOf)),
    looksUp: distinct([
      ...maps.flatMap((map) => map.joins).map((join) => (join.kind === "lookup" ? join.table : null)),
      ...(policyReads?.indexes ?? []),
    ]),
  };
}
