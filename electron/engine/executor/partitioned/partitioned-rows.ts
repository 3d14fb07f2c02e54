import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { allEnded } from "../../../platform/concurrency.ts";
import { PARTITION, type QueryContext } from "../../../platform/query-context.ts";
import { identifier, literal, parquet, parquetFiles, readPath } from "../../../platform/sql.ts";
import {
  indexEntries,
  keyedRows,
  MapRows,
  type Slice,
  type StorableRows,
  type TakenDigests,
  type Values,
} from "../map-rows.ts";
import { cacheByPartition } from "./partitioned-index.ts";
import { type Partitions, partitionOf, seriesOf } from "./partitions.ts";
import { type Bucket, sliceBounds, sliceRows } from "./slices.ts";

/**
 * What the partitions of a map wrote to a scratch folder: a file each of the plan's `rows`, and of its `losers`.
 * Rows that are `routed` have a `_table`.
 */
export type MappedFiles = { folder: string; rows: string[]; losers: string[] | null; routed: boolean };

type RoutedBucket = Bucket & { route: number | null };

/** More buckets mean fewer rows that a slice reads only to skip them. */
const BUCKETS_FOR_EACH_PARTITION = 256;

/** Two bare scans would have the same name, and could not be joined. */
const relationOf = (files: string[]): string => `(FROM ${parquetFiles(files)})`;

/** As text, equal values hash alike whichever type they were stored with. */
const hashOf = (value: string): string => `hash((${value})::VARCHAR)`;

/**
 * A large map's rows, left in their partitions' files. Tasks find the few that may be rejected: those with a problem,
 * and those that share a value which must be unique. Only these go to `MapRows`, whose rules decide.
 */
export class PartitionedRows implements StorableRows {
  /** Rows under a privacy policy are never left in partitions. */
  readonly excluded = undefined;
  readonly inSourceOrder = false;
  readonly tasks: Partitions;
  readonly #context: QueryContext;
  readonly #files: MappedFiles;
  readonly #suspects: MapRows;
  /** A file of the `_n` of the rejected source rows, if there are any. */
  #rejectedFile: string | undefined;
  /** A file of the rows of every index key that several rows have, and perhaps of a few others. */
  #repeatedKeys: string | undefined;
  #counted: Promise<RoutedBucket[]> | undefined;

  constructor(context: QueryContext, partitions: Partitions, files: MappedFiles) {
    this.#context = context;
    this.tasks = partitions;
    this.#files = files;
    this.#suspects = new MapRows(context.db);
  }

  get problems(): string {
    return this.#suspects.problems;
  }

  get rejected(): number {
    return this.#suspects.rejected;
  }

  get repeatedDigests(): string | null {
    return this.#suspects.repeatedDigests;
  }

  create(label: string, select: string): Promise<[table: string, rows: number]> {
    return this.#suspects.create(label, select);
  }

  async gather(selects: string[]): Promise<string | null> {
    const files = seriesOf(this.#files.folder, randomUUID(), selects.length);
    return (await this.tasks.copyEach(selects, files)) > 0 ? relationOf(files) : null;
  }

  async partition(selects: string[], key: string): Promise<string[]> {
    const files = seriesOf(this.#files.folder, randomUUID(), selects.length);
    await this.tasks.split(selects, key, files);
    return this.tasks.each((partition) => partitionOf(files, partition));
  }

  expose(table: string): Promise<string> {
    return this.#writeForTasks(`FROM ${table}`);
  }

  /** The files hold the rows already, so this only rejects those with problems. */
  async load(): Promise<void> {
    await this.#suspects.load(
      `FROM ${parquetFiles(this.#files.rows)} WHERE _problem IS NOT NULL ORDER BY _k`,
    );
    await this.#noteRejected();
  }

  async rejectRepeats(field: [name: string, sql: string], earlier: string, problem: string): Promise<void> {
    const [name, value] = field;
    const repeated = await this.#repeatedAmong([
      ...this.#kept().map((rows) => `SELECT ${value} AS key FROM ${rows}`),
      `SELECT ${identifier(name)} AS key FROM ${earlier}`,
    ]);
    if (!repeated) return;
    await this.#loadSuspects((rows) => `FROM ${rows} WHERE ${hashOf(value)} IN (FROM ${repeated})`);
    await this.#suspects.rejectRepeats(field, earlier, problem);
    await this.#noteRejected();
  }

  async rejectRepeatedKeys(keyName: string, losers: string | null, earlier: string | null): Promise<void> {
    const keyed = (rows: string, partition: number): string => {
      const own = this.#files.losers?.[partition];
      return keyedRows(rows, own && parquet(own));
    };
    const repeated = await this.#repeatedAmong([
      ...this.#kept().map((rows, partition) => `SELECT key FROM ${keyed(rows, partition)}`),
      ...(earlier ? [`SELECT key FROM ${earlier}`] : []),
    ]);
    if (!repeated) return;
    await this.#loadSuspects(
      (rows, partition) =>
        `FROM ${rows} WHERE _k IN (SELECT _k FROM ${keyed(rows, partition)} WHERE ${hashOf("key")} IN (FROM ${repeated}))`,
    );
    const theirLosers = losers && `FROM (${losers}) WHERE ${hashOf("_key")} IN (FROM ${repeated})`;
    await this.#suspects.rejectRepeatedKeys(keyName, theirLosers, earlier);
    await this.#noteRejected();
    this.#repeatedKeys = await this.#writeForTasks(
      `FROM ${keyedRows(this.#suspects.table, theirLosers ? `(${theirLosers})` : undefined)}`,
    );
  }

  async rejectRepeatedDigests(keyName: string, takenAmong: TakenDigests): Promise<void> {
    const taken = takenAmong();
    const repeated = await this.#repeatedAmong([
      ...this.#kept().map((rows) => `SELECT _digest AS key FROM ${rows}`),
      ...taken.map((select) => `SELECT digest AS key FROM (${select})`),
    ]);
    if (!repeated) return;
    const suspected = (rows: string, digest: string): string =>
      `FROM ${rows} WHERE ${hashOf(digest)} IN (FROM ${repeated})`;
    const [found] = await allEnded<unknown>([
      this.gather(taken.map((select) => suspected(`(${select})`, "digest"))),
      this.#loadSuspects((rows) => suspected(rows, "_digest")),
    ]);
    await this.#suspects.rejectRepeatedDigests(keyName, () => (found ? [`FROM ${found}`] : []));
    await this.#noteRejected();
  }

  /** The rows that came of one source row are all in one partition, so even distinct counts of those add up. */
  async count<Counts extends Record<string, number>>(query: (rows: string) => string): Promise<Counts> {
    const counts = this.tasks.sum<Counts>(this.#kept().map(query));
    // The slices come next, and a cluster takes less time for one round of tasks than for two.
    await allEnded<unknown>([counts, this.#buckets()]);
    return counts;
  }

  async slices(route: number | null): Promise<Slice[]> {
    const routed = (rows: string): string =>
      route === null ? rows : `(FROM ${rows} WHERE _table = ${route})`;
    const buckets = (await this.#buckets()).filter((bucket) => bucket.route === route);
    const size = this.tasks.fileSize(buckets.reduce((sum, { rows }) => sum + rows, 0));
    const all = routed(
      this.#withoutRejected(
        `(SELECT *, file_index::INTEGER AS _partition FROM ${parquetFiles(this.#files.rows)})`,
      ),
    );
    const losers = this.#files.losers ? parquetFiles(this.#files.losers) : undefined;
    const repeated = this.#repeatedKeys && routed(this.#repeatedKeys);
    return sliceBounds(buckets, size).map((bounds, number) => {
      const entries = (values: Values, rows: string): string => {
        if (!repeated) return indexEntries(keyedRows(rows, losers), values, false);
        // A key leads to its first row, which may be in an earlier slice.
        return `SELECT entry.* EXCLUDE (_k) FROM (${indexEntries(keyedRows(rows, losers), [...values, ["_k", "_k"]], true)}) AS entry
          ANTI JOIN ${repeated} AS other ON entry.key = other.key AND other._k < entry._k ORDER BY id, key`;
      };
      const partitionIndex: Slice["partitionIndex"] = (values, numbered, storing) =>
        cacheByPartition(
          this.#context,
          this.tasks,
          `SELECT * RENAME (_partition AS ${PARTITION}) FROM (${entries([...values, ["_partition", "_partition"]], numbered)})`,
          storing,
        );
      return {
        rows: sliceRows(all, bounds),
        number,
        start: bounds.start,
        isEmpty: buckets.length === 0,
        tasks: this.tasks,
        indexEntries: entries,
        partitionIndex: buckets.length > 0 ? partitionIndex : undefined,
      };
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#suspects[Symbol.asyncDispose]();
  }

  /** Each partition's rows, less those of the source rows that have been rejected. */
  #kept(): string[] {
    return this.#files.rows.map((file) => this.#withoutRejected(parquetFiles([file])));
  }

  #withoutRejected(rows: string): string {
    return this.#rejectedFile
      ? `(FROM ${rows} ANTI JOIN ${this.#rejectedFile} AS rejected USING (_n))`
      : rows;
  }

  async #noteRejected(): Promise<void> {
    this.#counted = undefined;
    if (this.rejected > 0) this.#rejectedFile = await this.#writeForTasks(`SELECT _n FROM ${this.problems}`);
  }

  /** Tasks cannot see scratch tables, so this writes some of their rows to a file. */
  async #writeForTasks(select: string): Promise<string> {
    const path = join(this.#files.folder, `${randomUUID()}.parquet`);
    await this.#context.db.run(`COPY (${select}) TO ${literal(path)} (FORMAT parquet)`);
    return relationOf([path]);
  }

  async #loadSuspects(query: (rows: string, partition: number) => string): Promise<void> {
    const files = seriesOf(this.#files.folder, randomUUID(), this.tasks.count);
    await this.tasks.copyEach(this.#kept().map(query), files);
    await this.#suspects.load(`FROM ${parquetFiles(files)} ORDER BY _k`);
  }

  /**
   * A relation of each hash that the queries' `key` has more than once, or null if there is none. Different hashes
   * prove different keys. Equal ones only make suspects.
   */
  async #repeatedAmong(selects: string[]): Promise<string | null> {
    const hashes = selects.map((select) => `SELECT ${hashOf("key")} AS key FROM (${select})`);
    const partitions = await this.partition(hashes, "key");
    return this.gather(partitions.map((keys) => `SELECT key FROM ${keys} GROUP BY key HAVING count(*) > 1`));
  }

  /** The buckets of all the map's tables, in order. */
  #buckets(): Promise<RoutedBucket[]> {
    this.#counted ??= this.#countBuckets();
    return this.#counted;
  }

  async #countBuckets(): Promise<RoutedBucket[]> {
    const kept = this.#kept();
    // This only sets the buckets' width, so the files' own statistics serve.
    const { end } = await this.#context.db.one<{ end: number }>(
      `SELECT coalesce(max(stats_max_value::BIGINT), 0) + 1 AS "end"
      FROM parquet_metadata([${this.#files.rows.map(readPath)}]) WHERE path_in_schema = '_k'`,
    );
    const width = Math.ceil(end / (kept.length * BUCKETS_FOR_EACH_PARTITION));
    const keys = `${this.#files.routed ? "_table" : "NULL"}::INTEGER AS route, _k // ${width} AS bucket`;
    const counts = await this.gather(
      kept.map((rows) => `SELECT ${keys}, count(*) AS rows FROM ${rows} GROUP BY ALL`),
    );
    if (!counts) return [];
    return this.#context.db.all(`SELECT route, bucket * ${width} AS "from", (bucket + 1) * ${width} AS "to", sum(rows)::BIGINT AS rows
      FROM ${counts} GROUP BY route, bucket ORDER BY bucket`);
  }
}
