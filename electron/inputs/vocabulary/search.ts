import { join } from "node:path";
import type { Concept } from "../../../shared/model/cdm.ts";
import type { Database } from "../../platform/database.ts";
import { remove } from "../../platform/files.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { CONCEPT_RECORD } from "./concepts.ts";
import { indexPart, writePart } from "./parts.ts";

export type SearchQuery = { text: string; domain?: string; standardOnly?: boolean; limit: number };

/** Ranks below `standards` are those of standard concepts. */
export type SearchFacts = { standards: number };

const MAX_WORDS = 12;
/** A shorter word is matched whole: `10` is not the start of `100`, and `co` begins too many words to be useful. */
const SHORTEST_STEM = 3;
const MAX_RESULTS = 1000;
const KEY_LENGTH = 64;
const LAST_CHARACTER = "\u{10FFFF}";

/** Text as it is compared: lower case, without accents, its words parted by single spaces. */
const folded = (text: string): string =>
  `trim(regexp_replace(lower(strip_accents(${text})), '[^\\pL\\pN]+', ' ', 'g'))`;

/** Indexed words are lower case, so this prefix lets domains share the word index. */
const DOMAIN_MARK = "D";

/**
 * Concepts are ranked once: standard, then valid, then short names first. `words` then holds, for each word
 * and each block of 64 ranks, a bit for each concept with that word, so even the commonest word is a short
 * read. `starts` holds names and codes in order, for exact and prefix matches.
 */
export async function buildSearchIndex(
  context: QueryContext,
  concept: string,
  folder: string,
): Promise<SearchFacts> {
  const write = (name: string, query: string, groupRows?: number): Promise<number> =>
    writePart(context, folder, name, query, { groupRows });
  await write(
    "_ranked",
    `SELECT *, standard_concept IS NOT DISTINCT FROM 'S' AND invalid_reason IS NULL AS sound,
       ${folded("concept_name")} AS name
     FROM ${concept} ORDER BY NOT sound, invalid_reason IS NOT NULL, strlen(concept_name), concept_id, file_row_number`,
  );
  const ranked = `(SELECT *, file_row_number::INTEGER AS rank FROM ${indexPart(folder, "_ranked")})`;
  // One column in small groups: fetching fifty scattered rows is then quick, and so is reading the footer.
  await write("records", `SELECT to_json(${CONCEPT_RECORD})::VARCHAR AS record FROM ${ranked}`, 4096);
  await write(
    "starts",
    `SELECT left(unnest([name, lower(concept_code)]), ${KEY_LENGTH}) AS key, rank, domain_id FROM ${ranked} ORDER BY key`,
    65_536,
  );
  await write(
    "words",
    `SELECT word, rank >> 6 AS block, bit_or(1::UBIGINT << (rank & 63)::UBIGINT) AS bits
     FROM (SELECT rank, unnest(list_append(string_split(name, ' '), '${DOMAIN_MARK}' || domain_id)) AS word FROM ${ranked})
     GROUP BY ALL ORDER BY word, block`,
  );
  const facts = await context.db.one<SearchFacts>(`SELECT count(*) AS standards FROM ${ranked} WHERE sound`);
  await remove(join(folder, "_ranked.parquet"));
  return facts;
}

const startsWith = (column: string, start: string): string =>
  `${column} >= ${literal(start)} AND ${column} < ${literal(start + LAST_CHARACTER)}`;

/** The best matches, best first. */
export async function searchConcepts(
  db: Database,
  index: { folder: string; facts: SearchFacts },
  query: SearchQuery,
): Promise<Concept[]> {
  const text = query.text.replaceAll("\0", " ").trim().slice(0, 1000).toWellFormed();
  const limit = Math.min(Math.floor(query.limit), MAX_RESULTS);
  if (text === "" || !(limit > 0)) return [];
  const typed = await db.one<{ name: string; code: string }>(
    `SELECT ${folded(literal(text))} AS name, lower(${literal(text)}) AS code`,
  );
  const { standards } = index.facts;
  const inDomain = query.domain ? `AND domain_id = ${literal(query.domain)}` : "";
  const isWanted = query.standardOnly ? `rank < ${standards}` : "true";

  const matches = [...new Set([typed.name, typed.code])]
    .filter(Boolean)
    .map((key) => [...key].slice(0, KEY_LENGTH).join(""))
    .map(
      (key) => `SELECT rank, if(key = ${literal(key)}, 0, 1) AS fit FROM ${indexPart(index.folder, "starts")}
        WHERE ${startsWith("key", key)} AND ${isWanted} ${inDomain} ORDER BY fit, rank LIMIT ${limit * 2}`,
    );
  const words = [...new Set(typed.name.split(" "))].filter(Boolean).slice(0, MAX_WORDS);
  if (words.length > 0) {
    const terms = words.map((word) =>
      word.length >= SHORTEST_STEM ? startsWith("word", word) : `word = ${literal(word)}`,
    );
    if (query.domain) terms.push(`word = ${literal(DOMAIN_MARK + query.domain)}`);
    const postings = terms.map(
      (term, nth) =>
        `SELECT ${nth} AS term, block, bits FROM ${indexPart(index.folder, "words")} WHERE ${term}`,
    );
    matches.push(`
      SELECT block * 64 + place AS rank, 2 AS fit
      FROM (SELECT block, ${terms.map((_, nth) => `bit_or(if(term = ${nth}, bits, 0))`).join(" & ")} AS hits
          FROM (${postings.join(" UNION ALL ")}) GROUP BY block HAVING hits <> 0 ORDER BY block LIMIT ${limit}),
        range(64) AS places(place)
      WHERE (hits >> place::UBIGINT) & 1 = 1 AND ${isWanted}`);
  }
  if (matches.length === 0) return [];
  const best = await db.all<{ rank: number }>(`
    SELECT rank::INTEGER AS rank FROM (${matches.map((match) => `(${match})`).join(" UNION ALL ")})
    GROUP BY rank ORDER BY min(fit) > 0, rank >= ${standards}, min(fit), rank LIMIT ${limit}`);
  if (best.length === 0) return [];
  const records = await db.all<{ rank: number; record: string }>(`
    SELECT file_row_number AS rank, record FROM ${indexPart(index.folder, "records")}
    WHERE file_row_number IN (${best.map((one) => one.rank)})`);
  const byRank = new Map(records.map((one) => [one.rank, one.record]));
  return best.map((one) => JSON.parse(byRank.get(one.rank) as string));
}

/** Part of a list is kept for other domains, so that a common word does not hide them altogether. */
const SHARE_FOR_OTHER_DOMAINS = 0.2;

/**
 * What a concept picker lists: the concept whose id was typed, the matches in `firstDomains`, and then the
 * others. An id that `standardOnly` rules out is listed only if nothing else matches.
 */
export async function listCandidates(
  vocabulary: { search(query: SearchQuery): Promise<Concept[]>; concepts(ids: number[]): Promise<Concept[]> },
  { firstDomains = [], ...query }: SearchQuery & { firstDomains?: string[] },
): Promise<Concept[]> {
  const [byId, all, ...inDomains] = await Promise.all([
    vocabulary.concepts(/^\d+$/.test(query.text.trim()) ? [Number(query.text)] : []),
    vocabulary.search(query),
    ...firstDomains.map((domain) => vocabulary.search({ ...query, domain })),
  ]);
  if (all.length === 0) return byId;
  const others = all.filter(({ domain }) => !firstDomains.includes(domain));
  const room = query.limit - Math.min(others.length, Math.ceil(query.limit * SHARE_FOR_OTHER_DOMAINS));
  // Matches are interleaved by domain, so that each one's best match is near the top.
  const first = inDomains
    .flatMap((found) => found.map((concept, place) => ({ concept, place })))
    .sort((a, b) => a.place - b.place)
    .map(({ concept }) => concept);
  const listed = [
    ...byId.filter(({ standard, valid }) => !query.standardOnly || (standard && valid)),
    ...first.slice(0, room),
    ...others,
  ];
  return [...new Map(listed.map((concept) => [concept.id, concept])).values()].slice(0, query.limit);
}
