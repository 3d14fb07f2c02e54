import type { Concept } from "../../../shared/model/cdm.ts";
import type { Cache, CacheEntry } from "../../platform/cache.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { buildIndex, FAMILY_HEADS } from "./build-index.ts";
import { findConcepts } from "./concepts.ts";
import { type Download, openDownload } from "./download.ts";
import { vocabularyDigest, vocabularyError } from "./files.ts";
import { indexPart, writePart } from "./parts.ts";
import { withTable } from "./read-table.ts";
import { buildSearchIndex, type SearchQuery, searchConcepts } from "./search.ts";

/** Raise this whenever an index's layout or meaning changes. */
const INDEX_FORMAT = 3;

export type Vocabulary = {
  digest: string;
  /** The release, from VOCABULARY's `None` row. */
  version: string | null;
  /** The vocabulary ids that have concepts, sorted. */
  systems: string[];
  /** Which of `concept_ancestor` and `vocabulary` the download lacks: drug eras and `version` need them. */
  absent: string[];
  /** For `resolveCodes`: the targets of each code, as `codesQuery` gives them, with any `problem`. */
  codes: string;
  /** Ingredients' and check families' descendants: ingredient, descendant_concept_id, ancestor_concept_id. */
  descendants: string;
  /** The rows that define the local concepts, if there are any, as `readCustomMapping` gives them. */
  localRows?: string;
  /** A relation of drug_concept_id, ingredient_concept_id. */
  ingredients: string;
  /** The ancestor_concept_id, descendant_concept_id pairs of the families that the quality checks use. */
  families: string;
  /** A typed relation with the CDM's columns; empty if the download lacks the table. */
  table(name: string): Promise<string>;
  concepts(ids: number[]): Promise<Concept[]>;
  search(query: SearchQuery): Promise<Concept[]>;
};

export const indexKey = (digest: string, part: string): unknown => [
  "vocabulary",
  INDEX_FORMAT,
  FAMILY_HEADS,
  digest,
  part,
];

export const ancestryOf = (
  descendants: string,
): Pick<Vocabulary, "descendants" | "ingredients" | "families"> => ({
  descendants,
  ingredients: `(SELECT descendant_concept_id AS drug_concept_id, ancestor_concept_id AS ingredient_concept_id
    FROM ${descendants} WHERE ingredient)`,
  families: `(SELECT ancestor_concept_id, descendant_concept_id FROM ${descendants} WHERE NOT ingredient)`,
});

/** Indexes what runs need, once for each content. Other tables, and search, are indexed on first use. */
export async function openVocabulary(
  context: QueryContext,
  path: string,
  indexes: Cache,
): Promise<Vocabulary> {
  const currentDigest = (): Promise<string | null> =>
    vocabularyDigest(path, context.digests, context.db.signal);
  const changed = (): Error =>
    vocabularyError(
      `The vocabulary ${path} changed while it was being read.`,
      "Wait until it has been copied whole, then try again.",
    );
  const digest = await currentDigest();
  if (digest === null) {
    await openDownload(context, path); // Opening the download throws an error that names what is missing.
    throw changed();
  }
  const keyOf = (part: string): unknown => indexKey(digest, part);

  function fromDownload<Facts>(
    part: string,
    make: (download: Download, folder: string) => Promise<Facts>,
  ): Promise<CacheEntry<Facts>> {
    return indexes.entry(keyOf(part), async (folder) => {
      const facts = await make(await openDownload(context, path), folder);
      if ((await currentDigest()) !== digest) throw changed();
      return facts;
    });
  }

  const core = await fromDownload("core", (download, folder) => buildIndex(context, download, folder));
  const concept = indexPart(core.folder, "concept");
  return {
    digest,
    ...core.facts,
    codes: `(SELECT *, NULL::VARCHAR AS problem FROM ${indexPart(core.folder, "codes")})`,
    ...ancestryOf(indexPart(core.folder, "descendants")),
    async table(table) {
      if (table === "concept") return concept;
      const entry = await fromDownload(`table ${table}`, (download, folder) =>
        withTable(context, download, { table }, (rows) => writePart(context, folder, table, `FROM ${rows}`)),
      );
      return indexPart(entry.folder, table);
    },
    concepts: (ids) => findConcepts(context.db, concept, ids),
    async search(query) {
      const index = await indexes.entry(keyOf("search"), (folder) =>
        buildSearchIndex(context, concept, folder),
      );
      return searchConcepts(context.db, index, query);
    },
  };
}
