import manifest from "../../../package.json" with { type: "json" };
import type { QueryContext } from "../../platform/query-context.ts";

/**
 * The key of a cache entry that is made from a source. `parts` are its input and the SQL that runs. What the result of
 * any SQL depends on is added here, and Warren's version stands for the code that prepares rows for DuckDB.
 */
export async function cacheKey({ timeZone }: QueryContext, ...parts: unknown[]): Promise<unknown> {
  const duckdb = await import("@duckdb/node-api");
  return [manifest.version, duckdb.version(), timeZone, ...parts];
}
