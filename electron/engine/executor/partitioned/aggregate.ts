import { randomUUID } from "node:crypto";
import type { LoadedSource } from "../../../inputs/sources/loaded-source.ts";
import type { Aggregator } from "../../../platform/aggregation.ts";
import { remove } from "../../../platform/files.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { parquetFiles } from "../../../platform/sql.ts";
import { type Partitions, seriesOf } from "./partitions.ts";

/** Has a task aggregate each of some relations, so that this process reads only their results. */
export const aggregatorInTasks =
  ({ db, scratchFolder }: QueryContext, partitions: Partitions, ranges: string[]): Aggregator =>
  async ({ partial, final }) => {
    const files = seriesOf(scratchFolder, randomUUID(), ranges.length);
    try {
      await partitions.copyEach(ranges.map(partial), files);
      return await db.all(final(parquetFiles(files)));
    } finally {
      await Promise.all(files.map(remove));
    }
  };

/** A source's column as relations of about `size` rows. They end where a file does, if one is near. */
export function rangesOfColumn(
  { sql, only, rows, fileEnds = [] }: LoadedSource,
  column: string,
  size: number,
): string[] {
  const ranges: string[] = [];
  for (let from = 1; from <= rows; ) {
    const last = from + size - 1;
    const to = (fileEnds.find((end) => end >= last && end < last + size) ?? last) + 1;
    ranges.push(`(FROM ${only?.(column, from, to) ?? sql} WHERE _n >= ${from} AND _n < ${to})`);
    from = to;
  }
  return ranges;
}
