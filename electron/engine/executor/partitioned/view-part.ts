import { allEnded } from "../../../platform/concurrency.ts";
import { parquet } from "../../../platform/sql.ts";
import type { PartPlan } from "../../compiler/view-plan.ts";
import type { PartitionedPlan } from "./partitioned-plan.ts";
import { seriesOf } from "./partitions.ts";

/** A view's part that has a file for each partition. Its rows keep their `_k`, which is always below `end`. */
export type PartitionFacts = { count: number; end: number };

export const partitionFiles = (folder: string, count: number): string[] => seriesOf(folder, "rows", count);

/** Writes one part of a view to a folder, partition by partition. */
export async function writePartitions(
  partitioned: PartitionedPlan,
  { rows: node, shape }: PartPlan,
  folder: string,
): Promise<{ rows: number; records: number; partitions: PartitionFacts }> {
  const { partitions } = partitioned;
  const files = partitionFiles(folder, partitions.count);
  // Whatever reads them goes by their `_k`.
  const rows = await partitions.copyEach(await partitioned.queries(node, false), files);
  // The rows that came of one source row are all in one partition.
  const counted = await allEnded(
    files.map((file) =>
      partitions.one<{ records: number; last: number }>(
        `SELECT count(${shape.fansOut ? "DISTINCT _n" : "*"}) AS records, coalesce(max(_k), 0) AS last FROM ${parquet(file)}`,
      ),
    ),
  );
  const records = counted.reduce((sum, one) => sum + one.records, 0);
  const end = Math.max(...counted.map(({ last }) => last)) + 1;
  return { rows, records, partitions: { count: partitions.count, end } };
}
