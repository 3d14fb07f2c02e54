import { asMap, asTexts, isSame, type Yaml } from "../../../shared/yaml/data.ts";
import { type Mapping, ownKey } from "../../../shared/yaml/mappings.ts";

export const sourceIn = ({ keys }: Mapping): string => asTexts(keys.from).join();

export const identityOf = (mapping: Mapping): string =>
  JSON.stringify([sourceIn(mapping), mapping.keys.to]).toLowerCase();

/** The share of the draft's columns that `mine` has too: as drafted, or in any form if drafted as a to-do. */
function similarity(draft: Mapping, mine: Mapping): number {
  if (draft.keys.to !== mine.keys.to) return 0;
  const own = asMap(mine.keys.columns);
  const scores = Object.entries(asMap(draft.keys.columns)).map(([name, drafted]): number => {
    const column: Yaml | undefined = own[ownKey(own, name)];
    if (isSame(drafted, column)) return 1;
    return column !== undefined && "todo" in asMap(drafted) ? 0.5 : 0;
  });
  return scores.reduce((sum, score) => sum + score, 0) / Math.max(1, scores.length);
}

/**
 * The operator's maps that came from each drafted one, by its identity. There are several where the
 * operator split one. A map that now reads another file is known by its columns.
 */
export function pairMappings(mine: Mapping[], drafted: Mapping[]): Map<string, Mapping[]> {
  const pairs = Map.groupBy(mine, identityOf);
  const identities = new Set(drafted.map(identityOf));
  const unpaired = new Set(mine.filter((mapping) => !identities.has(identityOf(mapping))));
  const candidates = drafted
    .filter((draft) => !pairs.has(identityOf(draft)))
    .flatMap((draft) => [...unpaired].map((own) => ({ draft, own, score: similarity(draft, own) })))
    .filter(({ score }) => score > 0.5)
    .sort((a, b) => b.score - a.score);
  for (const { draft, own } of candidates) {
    if (!pairs.has(identityOf(draft)) && unpaired.delete(own)) pairs.set(identityOf(draft), [own]);
  }
  return pairs;
}
