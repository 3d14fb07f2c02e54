import type { CacheEntry } from "../../platform/cache.ts";
import { failedOnValue, valueFailure } from "../../platform/duckdb-errors.ts";
import type { QueryContext } from "../../platform/query-context.ts";

/**
 * Runs `make`, or finds what it made before. The key is the text of its `queries`. That names every table by a digest
 * of its rows, so the key covers all that the result depends on. The cache adds the versions of Warren and DuckDB.
 * With `mayFail`, a failure on a value is remembered too, so that the guarded plan is found without a second try.
 */
export async function cachedQueries<Facts>(
  { cache, timeZone }: QueryContext,
  queries: unknown[],
  mayFail: boolean,
  make: (folder: string) => Promise<Facts>,
): Promise<CacheEntry<Facts>> {
  const { folder, facts } = await cache.entry<{ made: Facts } | null>([timeZone, queries], async (draft) => {
    try {
      return { made: await make(draft) };
    } catch (error) {
      if (mayFail && failedOnValue(error)) return null;
      throw error;
    }
  });
  if (facts) return { folder, facts: facts.made };
  throw valueFailure();
}
