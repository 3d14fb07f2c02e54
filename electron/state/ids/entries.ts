// SQL for the register's entries. An entry has:
//   digest   the first 128 bits of the salted SHA-256 of a key
//   id       the id that the key was given
//   variant  which of the key's rows has the id, when one source row becomes several; null if that is not known
//   several  whether the key may have other ids too
//   amends   whether it only gives a new variant to an id that an earlier entry gave out
import { literal, parquet } from "../../platform/sql.ts";
import type { EntryFile } from "./register.ts";

/** A file of entries, and where it is now. */
export type LocatedEntries = Pick<EntryFile, "table" | "amended"> & { path: string };

/** Digests do not compress, and no two are equal. */
export const ENTRIES_PARQUET = ", DICTIONARY_SIZE_LIMIT 0";

/**
 * Adds `_digest` to rows that have the key's text in `_stable`. `_mask` is 64 more bits of the SHA-256, which are never
 * stored. Variants are masked with them, so that the register does not show a row's concepts.
 * On ASCII, `substring_grapheme` and `unhex` are quicker than `substring` and a cast from text.
 */
export const withDigests = (select: string, salt: string): string => `
  SELECT * EXCLUDE (_sha), unhex(substring_grapheme(_sha, 1, 32))::UUID AS _digest,
    ('0x' || substring_grapheme(_sha, 49, 16))::UBIGINT AS _mask
  FROM (SELECT *, sha256(${literal(salt)} || _stable) AS _sha FROM (${select}))`;

/** All that some files hold, with each file's place among them. */
export function allEntries(files: LocatedEntries[]): string {
  const none = `SELECT NULL::UUID AS digest, NULL::BIGINT AS id, NULL::UBIGINT AS variant, false AS several, false AS amends,
    0 AS place WHERE false`;
  const selects = files.map(({ path }, place) => `SELECT *, ${place} AS place FROM ${parquet(path)}`);
  return `(${selects.join(" UNION ALL ") || none})`;
}

/** One table's ids as (digest, id, variant), each with its latest variant. `files` are oldest first. */
export function currentEntries(files: LocatedEntries[]): string {
  const amending = files.filter(({ amended }) => amended > 0);
  if (amending.length === 0) return `(SELECT digest, id, variant FROM ${allEntries(files)})`;
  return `(
    SELECT digest, id, coalesce(latest, variant) AS variant FROM ${allEntries(files)}
    LEFT JOIN (SELECT id, arg_max(variant, place) AS latest FROM ${allEntries(amending)} WHERE amends GROUP BY id) USING (id)
    WHERE NOT amends)`;
}
