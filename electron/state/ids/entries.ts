// SQL for the register's entries. An entry has:
//   digest   the first 128 bits of the salted SHA-256 of a key
//   id       the id that the key was given
//   variant  which of the key's rows has the id, when one source row becomes several; null if that is not known
//   several  whether the key may have other ids too
//   amends   whether it only gives a new variant to an id that an earlier entry gave out
import { literal, parquetFiles } from "../../platform/sql.ts";
import type { EntryFile } from "./register.ts";

/** A file of entries, and where it is now. */
export type LocatedEntries = Pick<EntryFile, "table" | "added" | "amended"> & { path: string };

/** No two digests are equal, and V2 stores consecutive ids in next to no room. */
export const ENTRIES_PARQUET = ", PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 0";

/**
 * Adds `_digest` to rows that have the key's text in `_stable`. `_mask` is 64 more bits of the SHA-256, which are never
 * stored. Variants are masked with them, so that the register does not show a row's concepts.
 * On ASCII, `substring_grapheme` and `overlay` are quicker than `substring`, and hex becomes a number sooner than a UUID.
 */
export const withDigests = (select: string, salt: string): string => `
  SELECT * EXCLUDE (_sha), ('0x' || substring_grapheme(_sha, 1, 32))::UHUGEINT::UUID AS _digest,
    overlay(_sha PLACING '0x' FROM 1 FOR 48)::UBIGINT AS _mask
  FROM (SELECT *, sha256(${literal(salt)} || _stable) AS _sha FROM (${select}))`;

/** All that some files hold. Each entry has its file's `place`, counted on from `first`. */
export function allEntries(files: LocatedEntries[], first = 0): string {
  if (files.length === 0)
    return `(SELECT NULL::UUID AS digest, NULL::BIGINT AS id, NULL::UBIGINT AS variant, false AS several, false AS amends,
      0 AS place WHERE false)`;
  return `(SELECT *, file_index::BIGINT + ${first} AS place FROM ${parquetFiles(files.map(({ path }) => path))})`;
}

/** The same as several relations. `sizeFor` gives, from the number of all entries, how many each is to have at least. */
export function entryBatches(files: LocatedEntries[], sizeFor: (entries: number) => number): string[] {
  const counts = files.map(({ added, amended }) => added + amended);
  const size = sizeFor(counts.reduce((sum, count) => sum + count, 0));
  const batches: string[] = [];
  let [first, entries] = [0, 0];
  for (const [place, count] of counts.entries()) {
    entries += count;
    if (entries < size && place < counts.length - 1) continue;
    batches.push(allEntries(files.slice(first, place + 1), first));
    [first, entries] = [place + 1, 0];
  }
  return batches;
}

/**
 * One table's ids as (digest, id, variant), each with its latest variant. `files` are oldest first, and `entries` has all
 * that they hold for some digests.
 */
export function currentEntries(files: LocatedEntries[], entries = allEntries(files)): string {
  if (files.every(({ amended }) => amended === 0)) return `(SELECT digest, id, variant FROM ${entries})`;
  return `(
    SELECT digest, id, coalesce(latest, variant) AS variant FROM ${entries}
    LEFT JOIN (SELECT id, arg_max(variant, place) AS latest FROM ${entries} WHERE amends GROUP BY id) USING (id)
    WHERE NOT amends)`;
}
