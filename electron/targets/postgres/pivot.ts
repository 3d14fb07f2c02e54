import { isDeepStrictEqual } from "node:util";
import type { IdRange, TableContent } from "../../state/history/journal.ts";

/** The first `kept` id ranges stay, and rows with ids from `pivot` on are deleted. `pivot` is null when all rows are, or none. */
export type Pivot = { kept: number; pivot: number | null };

export const REPLACE_ALL: Pivot = { kept: 0, pivot: null };

/** Keeps the rows of a table's leading writers while they are unchanged, provided that all other rows have higher ids. */
export function findPivot(held: TableContent, wanted: TableContent): Pivot {
  if (held.basis !== wanted.basis) return REPLACE_ALL;
  const differs = held.idRanges.findIndex(
    (range, position) => !isDeepStrictEqual(range, wanted.idRanges[position]),
  );
  if (differs < 0 && held.idRanges.length > 0) return { kept: held.idRanges.length, pivot: null };
  for (let kept = differs; kept > 0; kept--) {
    const pivot = Math.max(...held.idRanges.slice(0, kept).map(({ lastId }) => lastId ?? Infinity)) + 1;
    const goes = ({ firstId }: IdRange): boolean => firstId !== null && firstId >= pivot;
    if (held.idRanges.slice(kept).every(goes)) return { kept, pivot };
  }
  return REPLACE_ALL;
}
