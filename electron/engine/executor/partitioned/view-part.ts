import { allEnded } from "../../../platform/concurrency.ts";
import { identifier, parquet, parquetFiles } from "../../../platform/sql.ts";
import type { PartPlan } from "../../compiler/view-plan.ts";
import type { PartitionedPlan } from "./partitioned-plan.ts";
import { partitionOf, seriesOf } from "./partitions.ts";

/** A view's part that tasks wrote as `count` files. Its rows keep their `_k`, which is always below `end`. */
export type PartitionFacts = {
  count: number;
  end: number;
  /** Where the rows of one partition of the patients lie. */
  layout: "in one file" | "sorted within each file" | "anywhere";
};

const partitionFiles = (folder: string, count: number): string[] => seriesOf(folder, "rows", count);

/** A part's rows, or those of one partition of the patients. */
export function partRows(folder: string, { count, layout }: PartitionFacts, partition?: number): string {
  const files = partitionFiles(folder, count);
  if (partition === undefined) return parquetFiles(files);
  return layout === "in one file"
    ? parquetFiles(files.slice(partition, partition + 1))
    : partitionOf(files, partition);
}

/** Writes one part of a view to a folder, partition by partition. */
export async function writePartitions(
  partitioned: PartitionedPlan,
  { rows: node, shape }: PartPlan,
  folder: string,
): Promise<{ rows: number; records: number; partitions: PartitionFacts }> {
  const { partitions, partitionKey } = partitioned;
  const files = partitionFiles(folder, partitions.count);
  // Whatever reads them goes by their `_k`.
  const queries = await partitioned.queries(node, false);
  const [patient] = (partitionKey && shape.patient) || [];
  await (patient
    ? partitions.split(queries, identifier(patient), files)
    : partitions.copyEach(queries, files));
  // The rows that came of one source row are all in one partition.
  const counted = await allEnded(
    files.map((file) =>
      partitions.one<{ rows: number; records: number; last: number }>(
        `SELECT count(*) AS rows, count(${shape.fansOut ? "DISTINCT _n" : "*"}) AS records, coalesce(max(_k), 0) AS last FROM ${parquet(file)}`,
      ),
    ),
  );
  const total = (what: "rows" | "records"): number => counted.reduce((sum, one) => sum + one[what], 0);
  const end = Math.max(...counted.map(({ last }) => last)) + 1;
  const layout = !partitionKey ? "in one file" : patient ? "sorted within each file" : "anywhere";
  return {
    rows: total("rows"),
    records: total("records"),
    partitions: { count: partitions.count, end, layout },
  };
}
