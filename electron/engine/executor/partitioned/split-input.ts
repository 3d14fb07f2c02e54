import type { QueryContext } from "../../../platform/query-context.ts";
import { identifier } from "../../../platform/sql.ts";
import { type InputRows, rowsBetween } from "../input-rows.ts";
import { cachedQueries } from "../query-cache.ts";
import { type Partitions, partitionOf, seriesOf } from "./partitions.ts";

/** Gives the SQL of one partition of an input, with at least some `columns`. Its text changes whenever its rows do. */
export type InputPartition = (partition: number, columns: Set<string>) => string;

/** Shares an input's rows out by its patient column, unless it was made that way. The result is cached. */
export async function splitInput(
  context: QueryContext,
  partitions: Partitions,
  input: InputRows,
  used: string[],
): Promise<InputPartition> {
  if (input.partition) return input.partition;
  const [patient] = input.relation.patient ?? [];
  if (!patient) throw new Error(`${input.relation.label} has neither partitions nor a patient column`);
  const parsed = input.partitionsBy?.(patient, partitions.count);
  if (parsed) return parsed;
  const columns = new Set([...used, identifier(patient)]);
  const whole = input.sql(columns);
  const implied = Object.entries(input.implied ?? {});
  const key = ["split", whole, patient, partitions.count, implied];
  const { folder, facts: files } = await cachedQueries(context, key, false, async (draft) => {
    const last = `SELECT coalesce(max(_k), 0) + 1 AS "end" FROM ${whole}`;
    const end = input.end ?? (await context.db.one<{ end: number }>(last)).end;
    // A view's `_k` has gaps, so the files are counted from its rows.
    const count = Math.max(1, Math.ceil(input.records / partitions.fileSize(input.records)));
    const size = Math.ceil(end / count);
    const stored = implied.length > 0 ? `* EXCLUDE (${implied.map(([name]) => name)})` : "*";
    const selects = Array.from(
      { length: count },
      (_, position) =>
        `SELECT ${stored} FROM (${rowsBetween(input, columns, position * size, (position + 1) * size)})`,
    );
    await partitions.split(selects, identifier(patient), seriesOf(draft, "split", count));
    return count;
  });
  const restored = ["*", ...implied.map(([name, sql]) => `${sql} AS ${name}`)];
  return (partition) =>
    `(SELECT ${restored} FROM ${partitionOf(seriesOf(folder, "split", files), partition)})`;
}
