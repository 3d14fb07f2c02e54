import { isDeepStrictEqual } from "node:util";
import { type Block, childBlock, keysOf, valueIn } from "./yaml-tree.ts";

export const sourceIn = (selection: Block): string => String(valueIn(selection, "from"));

export const identityOf = (selection: Block): string =>
  JSON.stringify([sourceIn(selection), valueIn(selection, "to")]).toLowerCase();

/** The share of the draft's columns that `mine` has too: as drafted, or in any form if drafted as a to-do. */
function likeness(draft: Block, mine: Block): number {
  if (valueIn(draft, "to") !== valueIn(mine, "to")) return 0;
  const [drafted, own] = [childBlock(draft, "columns"), childBlock(mine, "columns")];
  const scores = keysOf(drafted).map((name): number => {
    const [was, is] = [valueIn(drafted, name), valueIn(own, name)];
    if (isDeepStrictEqual(was, is)) return 1;
    return is !== undefined && Object.hasOwn(Object(was), "todo") ? 0.5 : 0;
  });
  return scores.reduce((sum, score) => sum + score, 0) / Math.max(1, scores.length);
}

/**
 * The operator's maps that came from each drafted one, by its identity. There are several where the
 * operator split one. A map that now reads another file is known by its columns.
 */
export function pairSelections(mine: Block[], drafted: Block[]): Map<string, Block[]> {
  const pairs = Map.groupBy(mine, identityOf);
  const identities = new Set(drafted.map(identityOf));
  const strays = new Set(mine.filter((selection) => !identities.has(identityOf(selection))));
  const candidates = drafted
    .filter((draft) => !pairs.has(identityOf(draft)))
    .flatMap((draft) => [...strays].map((stray) => ({ draft, stray, score: likeness(draft, stray) })))
    .filter(({ score }) => score > 0.5)
    .sort((a, b) => b.score - a.score);
  for (const { draft, stray } of candidates) {
    if (!pairs.has(identityOf(draft)) && strays.delete(stray)) pairs.set(identityOf(draft), [stray]);
  }
  return pairs;
}
