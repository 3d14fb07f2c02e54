import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { allEnded } from "../../../platform/concurrency.ts";
import { makePrivateFolder, remove } from "../../../platform/files.ts";
import { rowsInAFile } from "../../../platform/piece-size.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { parquetFiles } from "../../../platform/sql.ts";
import type { MapPlan } from "../../compiler/map-plan.ts";
import { MapRows, type StorableRows } from "../map-rows.ts";
import type { BoundPlan } from "../planner.ts";
import { PartitionedRows } from "./partitioned-rows.ts";
import { seriesOf, taskParquet } from "./partitions.ts";

/** A slice reads a stretch of every partition's file, and the rest of the row groups at its two ends. */
const MAPPED_PARQUET = taskParquet(20480);

type MapOptions = {
  /** The rows must be in one table. */
  together: boolean;
  routed: boolean;
  /** Adds columns to a SELECT of the rows, which tasks do unless the rows must be together. */
  finish(select: string): string;
  onProgress(share: number): void;
};

/** Where a map's rows are to be loaded, the plan to load them from, and whether they have the columns of `finish`. */
export type Mapped = AsyncDisposable & { rows: StorableRows; bound: BoundPlan<MapPlan>; finished?: boolean };

/**
 * Maps each partition, if the run has partitions and the plan can run in them. The plan that comes back then
 * reads what they wrote. Rows that fit in one file, or that must be `together`, go on as if mapped at once.
 */
export async function mapPartitions(
  context: QueryContext,
  bound: BoundPlan<MapPlan>,
  { together, routed, finish, onProgress }: MapOptions,
): Promise<Mapped> {
  const { db, scratchFolder } = context;
  const { plan, partitioned } = bound;
  if (!partitioned?.runsInPartitions(plan.rows)) {
    const rows = new MapRows(db);
    return { rows, bound, [Symbol.asyncDispose]: () => rows[Symbol.asyncDispose]() };
  }
  const { partitions } = partitioned;
  const folder = await makePrivateFolder(join(scratchFolder, randomUUID()));
  const [mapped, losers] = [
    seriesOf(folder, "rows", partitions.count),
    seriesOf(folder, "losers", partitions.count),
  ];
  const [count = 0] = await allEnded([
    partitioned.queries(plan.rows).then((queries) =>
      partitions.copyEach(together ? queries : queries.map(finish), mapped, {
        options: MAPPED_PARQUET,
        onProgress,
      }),
    ),
    ...(plan.losers
      ? [partitioned.queries(plan.losers).then((queries) => partitions.copyEach(queries, losers))]
      : []),
  ]);
  const written = new Map([
    [plan.rows, `FROM ${parquetFiles(mapped)} ORDER BY _k`],
    [plan.losers, `FROM ${parquetFiles(losers)}`],
  ]);
  const rows =
    together || count <= rowsInAFile()
      ? new MapRows(db)
      : new PartitionedRows(context, partitions, {
          folder,
          rows: mapped,
          losers: plan.losers ? losers : null,
          routed,
        });
  return {
    rows,
    finished: !together,
    bound: { ...bound, sql: (node) => written.get(node) ?? bound.sql(node) },
    async [Symbol.asyncDispose]() {
      await rows[Symbol.asyncDispose]();
      await remove(folder);
    },
  };
}
