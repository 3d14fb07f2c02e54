// Finds rows' stable keys in the register.
import { allEnded } from "../../platform/concurrency.ts";
import { currentEntries, entryBatches, type LocatedEntries } from "../../state/ids/entries.ts";
import type { Engine } from "./engine.ts";
import type { Scratch } from "./map-rows.ts";

/** The entries of some files as relations: one for each task, or one of them all where there are no tasks. */
export const entriesToScan = ({ tasks }: Pick<Scratch, "tasks">, files: LocatedEntries[]): string[] =>
  entryBatches(files, (entries) => tasks?.fileSize(entries) ?? Infinity);

/**
 * Pairs the `rows` of keys that have several with those keys' `ids`. A row takes the id that it had; failing that, one
 * that had its main concept; failing that, any that no other row of its key has taken.
 */
async function pairSeveral(
  { context }: Engine,
  scratch: Scratch,
  rows: string,
  ids: string,
): Promise<string> {
  const [pairs] = await scratch.create(
    "pairs",
    "SELECT 0::BIGINT AS _place, 0::BIGINT AS id, false AS amends LIMIT 0",
  );
  for (const alike of ["variant", "variant >> 32", "true"]) {
    const unpaired = (table: string, by: string): string => `(
      SELECT *, ${alike} AS alike, row_number() OVER (PARTITION BY digest, ${alike} ORDER BY ${by}) AS nth
      FROM ${table} ANTI JOIN ${pairs} USING (${by}))`;
    await context.db.run(`
      INSERT INTO ${pairs} SELECT _place, id, own.variant IS DISTINCT FROM old.variant
      FROM ${unpaired(rows, "_place")} AS own JOIN ${unpaired(ids, "id")} AS old USING (digest, alike, nth)`);
  }
  return scratch.expose(pairs);
}

/**
 * `keys` are SELECTs of (_place, digest, variant), and `repeated` is a table of the digests that several rows have. It
 * gives a relation of (_place, id, amends) for the rows that are `known`, and one of the digests that have or will have
 * `several` ids. Either is null where it is sure to be empty.
 */
export async function findKnown(
  engine: Engine,
  scratch: Scratch,
  keys: string[],
  files: LocatedEntries[],
  repeated: string | null,
): Promise<Record<"known" | "several", string | null>> {
  const repeatedNow = repeated && (await scratch.expose(repeated));
  if (files.length === 0) return { known: null, several: repeatedNow };
  const entries = entriesToScan(scratch, files).map((batch) => `FROM ${batch}`);
  const finding = [
    scratch.partition(keys, "digest"),
    scratch.partition(entries, "digest"),
    scratch.gather([
      ...entries.map((select) => `SELECT digest ${select} WHERE several`),
      ...(repeatedNow ? [`SELECT _digest AS digest FROM ${repeatedNow}`] : []),
    ]),
  ] as const;
  await allEnded<unknown>([...finding]);
  const [own, held, several] = await Promise.all(finding);
  const current = held.map((partition) => currentEntries(files, partition));

  // In this order, each slice can skip to its own rows.
  const order = scratch.tasks ? "ORDER BY _place" : "";
  const single = await scratch.gather(
    own.map(
      (rows, partition) => `SELECT _place, id, own.variant IS DISTINCT FROM old.variant AS amends
        FROM (FROM ${rows} ${several ? `ANTI JOIN ${several} USING (digest)` : ""}) AS own JOIN ${current[partition]} AS old USING (digest) ${order}`,
    ),
  );
  const among = async (relations: string[], digests: string | null): Promise<string | null> =>
    digests && scratch.gather(relations.map((rows) => `FROM ${rows} SEMI JOIN ${digests} USING (digest)`));
  const rows = await among(own, several);
  const ids = await among(current, rows);
  if (!rows || !ids) return { known: single, several };
  const pairs = await pairSeveral(engine, scratch, rows, ids);
  return { known: single ? `(FROM ${single} UNION ALL FROM ${pairs})` : pairs, several };
}
