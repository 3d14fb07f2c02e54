import type { CdmDefinition, CdmTable } from "../../../shared/model/cdm.ts";
import { STABLE_BY_DEFAULT } from "../../../shared/model/ids.ts";
import { columnExpression } from "../../../shared/model/sql-names.ts";
import { literal } from "../../platform/sql.ts";
import type { Spec, TableArrow } from "./spec.ts";
import { meansNumbered } from "./wording.ts";

/** The source columns that identify a table's rows, so that other steps can look its ids up. */
export type TableKey = {
  columns: Map<TableArrow, string>;
  /** The fields that the key goes into, which a lookup's words may name. */
  fields: string[];
};

function plainArrowInto(map: TableArrow, field: string): string | undefined {
  const [arrow, ...others] = map.arrows.filter(({ to }) => to === field);
  if (!arrow?.from || others.length > 0 || arrow.logic || arrow.comment) return undefined;
  const comment = map.target.fields.get(field)?.comment;
  return !comment || meansNumbered(comment) ? arrow.from : undefined;
}

function keyOf(table: CdmTable, maps: TableArrow[], lookedUpBy: Set<string>): TableKey | undefined {
  const primaryKey = table.primaryKey ?? "";
  const sourceValue = `${table.name.replace("_occurrence", "")}_source_value`;
  const columns = new Map<TableArrow, string>();
  let inSourceValue = true;
  for (const map of maps) {
    const named = plainArrowInto(map, sourceValue);
    // Only a person's source value is sure to be an id; a visit's is often its kind.
    const isId = named && (table.name === "person" || lookedUpBy.has(named) || /(^|_)id$/.test(named));
    const drawn = map.arrows.some(({ to }) => to === primaryKey);
    const column = drawn ? plainArrowInto(map, primaryKey) : isId ? named : undefined;
    if (!column || map.source.stem) return undefined;
    columns.set(map, column);
    inSourceValue &&= named === column;
  }
  return { columns, fields: inSourceValue ? [primaryKey, sourceValue] : [primaryKey] };
}

/** By table. One is listed when the spec points at its ids and every map into it shows its key. */
export function findKeys(spec: Spec, cdm: CdmDefinition): Map<string, TableKey> {
  const keys = new Map<string, TableKey>();
  for (const table of cdm.tables) {
    const maps = spec.tableArrows.filter((map) => map.target.name === table.name);
    const lookups = spec.tableArrows
      .filter((map) => map.target.name !== table.name && !map.source.stem)
      .flatMap((map) => map.arrows.filter(({ to }) => to === table.primaryKey));
    if (maps.length === 0 || (lookups.length === 0 && table.name !== "person")) continue;
    const key = keyOf(table, maps, new Set(lookups.map(({ from }) => from)));
    if (key) keys.set(table.name, key);
  }
  return keys;
}

/** The `stable_id` of each of a table's maps, if its ids should last and the spec shows every map's key. */
export function stableKeysOf(
  table: CdmTable,
  maps: TableArrow[],
  keys: Map<string, TableKey>,
): (string | string[])[] {
  if (!STABLE_BY_DEFAULT.includes(table.name)) return [];
  const columns = (keys.get(table.name) ?? keyOf(table, maps, new Set()))?.columns ?? [];
  // Two sources may use one key for different rows, unless lookups already treat their keys as one set.
  const needsSource = maps.length > 1 && !keys.has(table.name);
  return [...columns].map(([map, column]) =>
    needsSource ? [literal(map.source.name), columnExpression(column)] : columnExpression(column),
  );
}
