import type { IdRange, TableContent } from "../../state/history/journal.ts";

/** How many of the first stretches stay, and the id from which rows go. It is null when all rows go, or none. */
export type Pivot = { kept: number; pivot: number | null };

export const REPLACE_ALL: Pivot = { kept: 0, pivot: null };

/** The pivot rule: the earlier writers keep their rows, as far as those are unchanged and an id parts them from the rest. */
export function findPivot(held: TableContent, wanted: TableContent): Pivot {
  if (held.basis !== wanted.basis) return REPLACE_ALL;
  const differs = held.stretches.findIndex(
    ({ digest }, position) => digest !== wanted.stretches[position]?.digest,
  );
  if (differs < 0 && held.stretches.length > 0) return { kept: held.stretches.length, pivot: null };
  for (let kept = differs; kept > 0; kept--) {
    const pivot = Math.max(...held.stretches.slice(0, kept).map(({ lastId }) => lastId ?? Infinity)) + 1;
    const goes = ({ firstId }: IdRange): boolean => firstId !== null && firstId >= pivot;
    if (held.stretches.slice(kept).every(goes)) return { kept, pivot };
  }
  return REPLACE_ALL;
}
