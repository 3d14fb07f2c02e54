import { join } from "node:path";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal, parquet } from "../../platform/sql.ts";

/** Small row groups let a lookup skip most of a sorted part; a part that is scanned often is left unpacked. */
type PartOptions = { groupRows?: number; unpacked?: boolean };

/** One of the Parquet files that an index is made of, as a relation. */
export const indexPart = (folder: string, name: string): string => parquet(join(folder, `${name}.parquet`));

export function writePart(
  context: QueryContext,
  folder: string,
  name: string,
  query: string,
  { groupRows = 122_880, unpacked = false }: PartOptions = {},
): Promise<number> {
  return context.db.run(`COPY (${query}) TO ${literal(join(folder, `${name}.parquet`))} (FORMAT parquet,
    ROW_GROUP_SIZE ${groupRows}, COMPRESSION ${unpacked ? "uncompressed" : "snappy"}, WRITE_BLOOM_FILTER false)`);
}
