// If every partition read the whole of a large index map, the work would grow with patients times partitions. Nearly
// all lookups are of the same patient's rows, so the entries are also cached by the partition that stored them. A
// partition reads its own entries, and those of the others that have a key which it lacks.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { failedOnValue } from "../../../platform/duckdb-errors.ts";
import { move, remove } from "../../../platform/files.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { identifier, parquet, parquetFiles } from "../../../platform/sql.ts";
import { rowCount, type Stored } from "../../../state/store/output.ts";
import type { Store } from "../../../state/store/store.ts";
import { cachedQueries } from "../query-cache.ts";
import { byPartitionTask, type Partitions, partitionOf, seriesOf } from "./partitions.ts";

/** An index map's files, and the carried fields that are read of it. */
export type IndexMap = { store: Store; files: Stored[]; fields: string[] };

const ENTRIES_FILE = "by-partition.parquet";

const cacheKey = ({ digest }: Stored, { count }: Partitions): unknown => ["partitioned index", digest, count];

/** Caches the entries of an index file that is being stored. `entries` is their SELECT, with each one's PARTITION. */
export async function cacheByPartition(
  { cache, scratchFolder }: QueryContext,
  partitions: Partitions,
  entries: string,
  storing: Promise<Stored>,
): Promise<void> {
  const path = join(scratchFolder, randomUUID());
  try {
    await partitions.write(byPartitionTask(entries, path), path);
    // The same entries lie in other partitions once a `patient` changes, so each writing has a mark of its own.
    await cache.entry(cacheKey(await storing, partitions), async (folder) => {
      await move(path, join(folder, ENTRIES_FILE));
      return randomUUID();
    });
  } finally {
    await remove(path);
  }
}

/**
 * Gives, for each partition, a relation with every entry of the index map whose key it may look up. Its text changes
 * whenever its rows do. `keysOf` gives each partition's SELECT of those keys, among `rows` rows in all. The result is
 * null where the whole index map serves better.
 */
export async function neededEntries(
  context: QueryContext,
  partitions: Partitions,
  { store, files, fields }: IndexMap,
  rows: number,
  keysOf: () => Promise<string[]>,
): Promise<string[] | null> {
  const found = await Promise.all(
    files.map((file) => context.cache.find<string>(cacheKey(file, partitions))),
  );
  const cached = found.flatMap((entry) => entry ?? []);
  const uncached = files.filter((_, position) => !found[position]);
  const entries = rowCount(files) - rowCount(uncached);
  // Finding the keys is one more pass over a partition's rows, which costs more than reading a smaller index map.
  if (partitions.count === 1 || entries * partitions.count <= rows) return null;
  const keys = await keysOf();
  // A collation makes different keys match.
  if (keys.some((select) => /\bCOLLATE\b/.test(select))) return null;

  const columns = ["key", "id", ...fields].map(identifier).join(", ");
  const paths = cached.map(({ folder }) => join(folder, ENTRIES_FILE));
  const rest =
    rowCount(uncached) > 0 ? ` UNION ALL SELECT ${columns} FROM ${store.index(uncached, fields)}` : "";
  const own = partitions.each(
    (partition) =>
      `/* ${cached.map(({ facts }) => facts)} */ SELECT ${columns} FROM ${partitionOf(paths, partition, true)}${rest}`,
  );
  const lacking = keys.map(
    (select, partition) =>
      `SELECT DISTINCT key FROM (${select}) AS asked ANTI JOIN (${own[partition]}) AS own USING (key) WHERE key IS NOT NULL`,
  );
  const batches = [...Map.groupBy(paths, (_, position) => position % partitions.count).values()];
  const lackingIn = (folder: string): string[] => seriesOf(folder, "lacking", partitions.count);
  const foreignIn = (folder: string): string[] => seriesOf(folder, "foreign", batches.length);

  const searched = await cachedQueries(context, lacking, true, async (draft) => {
    const misses = await partitions.copyEach(lacking, lackingIn(draft));
    if (misses === 0) return "none";
    if (misses * 2 > entries) return "too many";
    // One pass over the index map serves all partitions.
    const selects = batches.map(
      (batch) =>
        `SELECT ${columns} FROM ${parquetFiles(batch, true)} WHERE key IN (FROM ${parquetFiles(lackingIn(draft))})`,
    );
    return (await partitions.copyEach(selects, foreignIn(draft))) > 0 ? "some" : "none";
  }).catch((error) => {
    // The value may be in a row that the map drops. If it is not, the map's own query reports it.
    if (!failedOnValue(error)) throw error;
  });
  if (!searched || searched.facts === "too many") return null;
  const { folder, facts } = searched;
  return lackingIn(folder).map((file, partition) => {
    const foreign = `FROM ${parquetFiles(foreignIn(folder), true)} WHERE key IN (FROM ${parquet(file)})`;
    return `(${own[partition]}${facts === "some" ? ` UNION ALL ${foreign}` : ""})`;
  });
}
