// A code's several targets or values make several rows. In a table that does not read them, those would be duplicates.
import { columnsByField } from "../../../shared/model/by-domain.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { resultAlias } from "../../../shared/model/concept-joins.ts";
import type { TableMap } from "../../../shared/model/project.ts";
import type { JoinedCodes } from "./concept-join.ts";
import type { QueryBuilder } from "./query-builder.ts";
import { joinsRead, namesUnder, pathsIn } from "./usage.ts";

/** Conditions for a row of `table` repeating the one before it, in all that the table reads. */
function repeatsIn(
  { compilation }: QueryBuilder,
  map: TableMap,
  codes: JoinedCodes[],
  table: string,
): string[] {
  const { cdm, trees } = compilation.inputs;
  const { joins } = map;
  // These may have dropped a code's first row, or may tell its rows apart in a way that no field shows.
  const deciding = [
    map.where,
    map.unique,
    map.indexKey,
    ...joins.filter((join) => join.kind !== "concept" && join.missing === "skip"),
    ...map.columns.filter(({ name }) => name === "concept"),
  ];
  const reading = [...deciding, ...columnsByField(map.columns, cdmTable(cdm, table)).values()];
  const read = joinsRead(trees, joins, reading);
  return codes.flatMap(({ join, found }) => {
    if (!read.includes(join)) return `${found.nth} > 1`;
    const reads = (piece: unknown, name: string): boolean =>
      namesUnder(pathsIn(trees, piece), resultAlias(joins, join)).includes(name);
    const keepsValues =
      reads([reading, read], "value_concept_id") ||
      reads([deciding, joinsRead(trees, joins, deciding)], "nth");
    return reads(map, "value_concept_id") && !keepsValues ? found.later_value : [];
  });
}

/** Drops those duplicates. `isIn` gives, for each table that has rows, the condition for a row going there. */
export function dropUnreadTargets(
  builder: QueryBuilder,
  map: TableMap,
  codes: JoinedCodes[],
  isIn: Map<string, string>,
): void {
  const adding = codes.filter(({ addsRows }) => addsRows);
  const repeats = [...isIn].flatMap(([table, isInTable]) =>
    repeatsIn(builder, map, adding, table).map((repeat) => `(${isInTable} AND ${repeat})`),
  );
  if (repeats.length > 0) builder.keep(`(${repeats.join(" OR ")}) IS NOT TRUE`);
}
