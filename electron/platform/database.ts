import { AsyncLocalStorage } from "node:async_hooks";
import type { DuckDBConnection } from "@duckdb/node-api";
import { allEnded, limit } from "./concurrency.ts";
import { type DatabaseOptions, Instance, threadCount } from "./instance.ts";
import { roomForRowsMiB } from "./memory-limits.ts";

/** On one thread this many rows take well under a second, so no core waits long for such a job. */
const SMALL_JOB_ROWS = 1_000_000;

/** DuckDB, as the rest of Warren uses it. */
export class Database {
  readonly signal: AbortSignal | undefined;
  readonly #options: DatabaseOptions;
  readonly #multiThreaded: Instance;
  /** Whether the job that is running has one thread. */
  readonly #alone = new AsyncLocalStorage<boolean>();
  /** Changes of a setting take turns. */
  readonly #settings = limit(1);
  #singleThreaded: Promise<Instance> | undefined;
  /** The rows of each job that has not ended. */
  readonly #jobs: number[] = [];
  #jobsWithoutWorkers = 0;
  #closed = false;
  #names = 0;
  #roomMiB = 0;

  private constructor(multiThreaded: Instance, options: DatabaseOptions) {
    this.#multiThreaded = multiThreaded;
    this.#options = options;
    this.signal = options.signal;
  }

  static async open(options: DatabaseOptions): Promise<Database> {
    return new Database(await Instance.open(options, options.threads ?? threadCount()), options);
  }

  /**
   * Runs a job that shares no table with any other. Splitting a query among threads costs copies and merges, which
   * buy nothing while other jobs fill the cores; a small job then runs on one thread, in an instance kept for that.
   */
  async job<T>(rows: number, work: () => Promise<T>): Promise<T> {
    const threads = threadCount();
    // With more jobs waiting for a core, a larger job can run on one thread without leaving a core idle.
    const waitingJobs = this.#jobs.length - threads + 2;
    // It must not outlast the other jobs by much, or their cores would wait for it.
    const othersRows = this.#jobs.reduce((sum, other) => sum + other, 0) / (threads - 1);
    const fits = rows <= Math.min(SMALL_JOB_ROWS * waitingJobs, othersRows + SMALL_JOB_ROWS / 4);
    const alone = threads > 1 && waitingJobs > 0 && fits && !this.#closed;
    if (alone) this.#openSingleThreaded();
    this.#jobs.push(rows);
    try {
      return await this.#alone.run(alone, work);
    } finally {
      this.#jobs.splice(this.#jobs.indexOf(rows), 1);
    }
  }

  /** How many threads the caller's queries have. */
  get threads(): number {
    return this.#alone.getStore() ? 1 : (this.#options.threads ?? threadCount());
  }

  /** Raises the memory limit for a large table, since spilling its rows costs nearly as much as mapping them. It does nothing if `memoryMiB` was given. */
  async makeRoomFor(rows: number): Promise<void> {
    const wanted = roomForRowsMiB(this.threads, rows);
    if (this.#options.memoryMiB || this.#alone.getStore() || wanted <= this.#roomMiB) return;
    this.#roomMiB = wanted;
    await this.run(`SET memory_limit = '${wanted}MiB'`);
  }

  /** Runs statements, and returns how many rows the last one inserted, changed or copied. */
  async run(sql: string): Promise<number> {
    const result = await (await this.#instance()).query(sql);
    return Number(result.getRows()[0]?.[0] ?? 0);
  }

  /** Runs the SELECTs side by side, each on one thread, and adds their rows to a table one SELECT after another. */
  insertInOrder(table: string, selects: string[]): Promise<void> {
    return this.#withoutWorkers(() => this.#insertSideBySide(table, selects));
  }

  /** For small results only. A BIGINT comes back as a number where that is exact, and else as text, like dates, decimals and HUGEINTs. */
  async all<Row>(sql: string): Promise<Row[]> {
    const result = await (await this.#instance()).query(sql);
    const { DuckDBTypeId, JsonDuckDBValueConverter } = await import("@duckdb/node-api");
    return result.convertRowObjects((value, type, converter) =>
      type.typeId === DuckDBTypeId.BIGINT && value !== null && Number.isSafeInteger(Number(value))
        ? Number(value)
        : JsonDuckDBValueConverter(value, type, converter as typeof JsonDuckDBValueConverter),
    ) as Row[];
  }

  async one<Row>(sql: string): Promise<Row> {
    const [row] = await this.all<Row>(sql);
    if (!row) throw new Error(`No row came of: ${sql}`);
    return row;
  }

  /** A name for a scratch table that no other caller has. */
  scratchName(prefix: string): string {
    return `${prefix}_${++this.#names}`;
  }

  async withConnection<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    return (await this.#instance()).withConnection(work);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([
      this.#multiThreaded.close(),
      this.#singleThreaded?.then((instance) => instance.close()),
    ]);
  }

  async #insertSideBySide(table: string, selects: string[]): Promise<void> {
    const inserts: Promise<void>[] = [];
    for (const select of selects) {
      const before = inserts.at(-1);
      // A transaction's rows take their places when it commits.
      const insert = this.withConnection(async (connection) => {
        await connection.run("BEGIN");
        try {
          await connection.run(`INSERT INTO ${table} ${select}`);
          await before;
        } catch (error) {
          await connection.run("ROLLBACK");
          throw error;
        }
        await connection.run("COMMIT");
      });
      inserts.push(insert);
    }
    await allEnded(inserts);
  }

  /**
   * Meanwhile, every query runs on its caller's thread alone. Keeping just these queries to one thread would not do:
   * if one of DuckDB's workers took such a query, its caller would spin on another core until it ended.
   */
  async #withoutWorkers(work: () => Promise<void>): Promise<void> {
    const { threads } = this;
    const setThreads = () =>
      this.#settings(() =>
        this.#multiThreaded.query(`SET threads = ${this.#jobsWithoutWorkers > 0 ? 1 : threads}`),
      );
    this.#jobsWithoutWorkers++;
    try {
      await setThreads();
      await work();
    } finally {
      this.#jobsWithoutWorkers--;
      await setThreads();
    }
  }

  async #instance(): Promise<Instance> {
    return (this.#alone.getStore() && (await this.#singleThreaded)) || this.#multiThreaded;
  }

  /** A job does not wait for this until it has a query, since the cache may hold all that it needs. */
  #openSingleThreaded(): void {
    this.#singleThreaded ??= Instance.open(
      { ...this.#options, spillFolder: `${this.#options.spillFolder}-solo` },
      1,
    );
    this.#singleThreaded.catch(() => {});
  }
}
