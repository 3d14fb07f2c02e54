import type { Concept } from "../../../../shared/model/cdm.ts";
import type { LocalVocabulary } from "../../../../shared/model/project.ts";
import type { Cache } from "../../../platform/cache.ts";
import { digestOf } from "../../../platform/digest.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { findConcepts } from "../concepts.ts";
import { vocabularyError } from "../files.ts";
import { indexPart } from "../parts.ts";
import { buildSearchIndex, type SearchQuery, searchConcepts } from "../search.ts";
import { ancestryOf, indexKey, type Vocabulary } from "../vocabulary.ts";
import { buildLocalIndex } from "./build-index.ts";
import { localDigest } from "./files.ts";

/** Tables that name things, and so may hold each name once. Athena's row is kept. */
const NAMING_TABLES = ["vocabulary", "domain", "concept_class", "relationship"];

/** Orders two lists of matches as one: exact matches, then standard concepts, and otherwise local concepts first. */
function merged(local: Concept[], athena: Concept[], { text, limit }: SearchQuery): Concept[] {
  const typed = text.trim().toLowerCase();
  const rank = ({ id, name, code, standard }: Concept): number =>
    [String(id), name, code].some((one) => one.toLowerCase() === typed) ? 0 : standard ? 1 : 2;
  return [...local, ...athena].sort((a, b) => rank(a) - rank(b)).slice(0, limit);
}

/** Athena's vocabulary with a site's own concepts. They have a small index of their own, so Athena's stays as it is. */
export async function withLocalConcepts(
  context: QueryContext,
  athena: Vocabulary,
  local: LocalVocabulary,
  indexes: Cache,
): Promise<Vocabulary> {
  const currentDigest = async (): Promise<string> =>
    digestOf([athena.digest, await localDigest(local, context.digests, context.db.signal)]);
  const digest = await currentDigest();
  const { folder, facts } = await indexes.entry(indexKey(digest, "local"), async (draft) => {
    const built = await buildLocalIndex(context, local, athena, draft);
    if ((await currentDigest()) === digest) return built;
    throw vocabularyError(
      `The local vocabulary ${local.folder} changed while it was being read.`,
      "Try again.",
    );
  });
  const part = (name: string): string => indexPart(folder, name);
  const descendants = `(FROM ${athena.descendants} UNION ALL FROM ${part("descendants")})`;

  async function table(name: string): Promise<string> {
    const theirs = await athena.table(name);
    const unnamed = NAMING_TABLES.includes(name) ? `ANTI JOIN ${theirs} AS theirs USING (${name}_id)` : "";
    return `(FROM ${theirs} UNION ALL FROM ${part(name)} AS ours ${unnamed})`;
  }

  return {
    ...athena,
    ...ancestryOf(descendants),
    digest,
    systems: [...new Set([...athena.systems, ...facts.systems])].sort(),
    codes: `(
      FROM ${athena.codes} AS theirs ANTI JOIN ${part("codes")} AS ours ON ours.system = theirs.system
        AND ours.key = theirs.key AND ours.icd_code IS NOT DISTINCT FROM theirs.icd_code
      UNION ALL FROM ${part("codes")})`,
    localRows: part("defined"),
    table,
    concepts: async (ids) => [
      ...(await athena.concepts(ids)),
      ...(await findConcepts(context.db, part("concept"), ids)),
    ],
    async search(query) {
      const index = await indexes.entry(indexKey(digest, "local search"), (draft) =>
        buildSearchIndex(context, part("concept"), draft),
      );
      return merged(await searchConcepts(context.db, index, query), await athena.search(query), query);
    },
  };
}
