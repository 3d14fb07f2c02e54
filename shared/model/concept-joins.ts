import { tablesOf } from "./by-domain.ts";
import type { CdmDefinition } from "./cdm.ts";
import type { Column, ConceptJoin, Join, Selection, TableMap } from "./project.ts";

/** The alternatives of the `first_of` that a concept join belongs to, or the join alone. The last has the result's name. */
export function alternativesOf(joins: Join[], join: Join & ConceptJoin): (Join & ConceptJoin)[] {
  const { position = 0, count = 1 } = join.alternative ?? {};
  const start = joins.indexOf(join) - position;
  return joins.slice(start, start + count) as (Join & ConceptJoin)[];
}

/** The name under which a mapping reads a join's result. */
export const resultAlias = (joins: Join[], join: Join): string =>
  ((join.kind === "concept" && alternativesOf(joins, join).at(-1)) || join).alias;

/** The column that gives all a map's rows their start date, the first required date of their table. A view has none. */
export function startColumnOf(cdm: CdmDefinition, selection: Selection): Column | undefined {
  if (!("table" in selection)) return undefined;
  const named = (wanted?: string): Column | undefined =>
    selection.columns.find(({ name }) => name === wanted);
  const starts = tablesOf(selection as TableMap).map((table) => {
    const { fields = [] } = cdm.tables.find(({ name }) => name === table) ?? {};
    return named(fields.find(({ type, required }) => type === "date" && required)?.name) ?? named("start");
  });
  // The concept picks the table, so it cannot go by a date that depends on the table.
  return new Set(starts).size === 1 ? starts[0] : undefined;
}
