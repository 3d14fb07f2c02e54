import { join } from "node:path";
import { allEnded } from "../../../platform/concurrency.ts";
import { move } from "../../../platform/files.ts";
import { rowsInAFile } from "../../../platform/piece-size.ts";
import { PARTITION } from "../../../platform/query-context.ts";
import { literal, parquetFiles } from "../../../platform/sql.ts";
import { PARQUET } from "../../../state/store/store.ts";
import type { Task, TaskRunner, WrittenFile } from "./task.ts";

/** Every partition reads every file of a split, so their number must not grow without end. */
const FILES_FOR_EACH_PARTITION = 8;

/** Only Warren reads these files, so they use the newer encodings, in which row numbers take almost no room. */
export const taskParquet = (groupRows = 61440): string =>
  `FORMAT parquet, PARQUET_VERSION V2, COMPRESSION lz4_raw, ROW_GROUP_SIZE ${groupRows}, WRITE_BLOOM_FILTER false`;

const copyTask = (select: string, path: string, options: string): Task => ({
  sql: `COPY (${select}) TO ${literal(path)} (${options})`,
  writes: path,
});

/** Writes rows that have a PARTITION. Each partition skips the others' a row group at a time, so the groups are small. */
export const byPartitionTask = (select: string, path: string): Task =>
  copyTask(`FROM (${select}) ORDER BY ${PARTITION}`, path, taskParquet(10240));

/** The paths of a numbered series of files. */
export const seriesOf = (folder: string, name: string, files: number): string[] =>
  Array.from({ length: files }, (_, position) => join(folder, `${name}-${position}.parquet`));

/** One partition's rows, from the files that `split` wrote. */
export const partitionOf = (files: string[], partition: number, byName = false): string =>
  `(SELECT * EXCLUDE (${PARTITION}) FROM ${parquetFiles(files, byName)} WHERE ${PARTITION} = ${partition})`;

/** Runs queries as tasks, for a run that shares its patients out among `count` partitions. */
export class Partitions {
  readonly count: number;
  readonly runner: TaskRunner;

  constructor(count: number, runner: TaskRunner) {
    this.count = count;
    this.runner = runner;
  }

  /** Something for each partition, in order. */
  each<T>(make: (partition: number) => T): T[] {
    return Array.from({ length: this.count }, (_, partition) => make(partition));
  }

  /** How many rows each file gets, when this many are written in order. */
  fileSize(rows: number): number {
    return Math.max(rowsInAFile(), Math.ceil(rows / (this.count * FILES_FOR_EACH_PARTITION)));
  }

  async one<Row>(select: string): Promise<Row> {
    return ((await this.runner.run({ sql: select })) as { rows: [Row] }).rows[0];
  }

  /** Adds up the one row of counts that each query gives. */
  async sum<Counts extends Record<string, number>>(selects: string[]): Promise<Counts> {
    const total: Record<string, number> = {};
    for (const counts of await allEnded(selects.map((select) => this.one<Counts>(select))))
      for (const [name, count] of Object.entries(counts)) total[name] = (total[name] ?? 0) + count;
    return total as Counts;
  }

  /** Writes a query's rows to `path`, and returns how many there are, with the file's SHA-256. */
  copy(select: string, path: string, options = PARQUET): Promise<Omit<WrittenFile, "path">> {
    return this.write({ ...copyTask(select, path, options), hashes: true }, path);
  }

  /** Runs a task that writes a file, and moves that to `path`. */
  async write(task: Task, path: string): Promise<Omit<WrittenFile, "path">> {
    const { written } = (await this.runner.run(task)) as { written: WrittenFile };
    await move(written.path, path);
    return { rows: written.rows, checksum: written.checksum };
  }

  /** Writes each query to the file at the same place in `paths`, and returns how many rows they have in all. */
  async copyEach(
    selects: string[],
    paths: string[],
    { options = taskParquet(), onProgress }: { options?: string; onProgress?(share: number): void } = {},
  ): Promise<number> {
    let done = 0;
    const counts = selects.map(async (select, position) => {
      const path = paths[position] as string;
      const { rows } = await this.write(copyTask(select, path, options), path);
      onProgress?.(++done / selects.length);
      return rows;
    });
    return (await allEnded(counts)).reduce((sum, rows) => sum + rows, 0);
  }

  /** The task that writes a query's rows so that `partitionOf` finds all those with one `key` together. */
  splitTask(select: string, key: string, path: string): Task {
    return byPartitionTask(
      `SELECT *, (hash(${key}) % ${this.count})::INTEGER AS ${PARTITION} FROM (${select})`,
      path,
    );
  }

  /** Writes each query's rows, sorted by partition, to the file at the same place in `paths`. */
  async split(selects: string[], key: string, paths: string[]): Promise<void> {
    await allEnded(
      paths.map((path, position) => this.write(this.splitTask(selects[position] as string, key, path), path)),
    );
  }
}
