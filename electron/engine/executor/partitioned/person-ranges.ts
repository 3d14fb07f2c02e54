// What post-automation derives stays within a person, and is numbered in the order of person_id. So each task takes a
// range of people, and its rows follow those of the range before.
import { randomUUID } from "node:crypto";
import { allEnded } from "../../../platform/concurrency.ts";
import { remove } from "../../../platform/files.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { parquet } from "../../../platform/sql.ts";
import { type Partitions, seriesOf } from "./partitions.ts";

/** The ranges are cut by this many people. They are chosen by their hash, so that every run cuts alike. */
const SAMPLE = 10_000;

/** Conditions on `person_id`, in its order, of which every row meets one. Each has a like share of `people`. */
export async function personRanges(
  { db }: QueryContext,
  { count }: Partitions,
  people: string,
): Promise<string[]> {
  const starts = await db.all<{ id: string }>(`
    SELECT min(person_id)::VARCHAR AS id FROM (
      SELECT person_id, ntile(${count}) OVER (ORDER BY person_id) AS share
      FROM (SELECT person_id FROM ${people} ORDER BY hash(person_id), person_id LIMIT ${SAMPLE}))
    GROUP BY share HAVING share > 1 ORDER BY share`);
  if (starts.length === 0) return ["true"];
  const from = ["true", ...starts.map(({ id }) => `person_id >= ${id}`)];
  // The CDM requires a person in every row that is derived from.
  return from.map(
    (lower, position) => `${lower} AND ${starts[position] ? `person_id < ${starts[position].id}` : "true"}`,
  );
}

/** The rows of several queries in scratch files, numbered through. */
export type NumberedRows = AsyncDisposable & {
  count: number;
  /** A SELECT of the rows whose id is above `after` and at most `last`, in order. */
  between(after: number, last: number): string;
};

/** Runs each query as a task. Each numbers its rows from 1 in the column `id`. */
export async function numberThrough(
  { scratchFolder }: QueryContext,
  partitions: Partitions,
  selects: string[],
  id: string,
): Promise<NumberedRows> {
  const paths = seriesOf(scratchFolder, randomUUID(), selects.length);
  const written = await allEnded(
    selects.map((select, position) => partitions.copyEach([select], paths.slice(position, position + 1))),
  );
  let count = 0;
  const files = written.map((rows, position) => {
    count += rows;
    return { path: paths[position] as string, before: count - rows, end: count };
  });
  return {
    count,
    between(after, last) {
      const holding = files.filter(({ before, end }) => end >= after && before <= last);
      const renumbered = holding.map(
        ({ path, before }) =>
          `SELECT * REPLACE ((${id} + ${before})::INTEGER AS ${id}) FROM ${parquet(path)}`,
      );
      return `FROM (${renumbered.join(" UNION ALL ")}) WHERE ${id} > ${after} AND ${id} <= ${last} ORDER BY ${id}`;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all(paths.map(remove));
    },
  };
}
