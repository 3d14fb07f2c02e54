import { availableParallelism } from "node:os";
import { sep } from "node:path";
import type { DuckDBConnection, DuckDBInstance, DuckDBResultReader } from "@duckdb/node-api";
import { ranOutOfMemory } from "./duckdb-errors.ts";
import { memoryLimits } from "./memory-limits.ts";
import { literal, readPath } from "./sql.ts";

export type DatabaseOptions = {
  /** The only folders that SQL may touch, besides `spillFolder`. */
  folders: string[];
  spillFolder: string;
  timeZone?: string | null;
  /** Interrupts every query, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** In place of the machine's share. */
  threads?: number;
  /** How many queries run side by side on their callers' threads. Each may need the usual memory limit. */
  callers?: number;
  /** Less memory than usual, which is raised only for a query that cannot do with it. WARREN_MEMORY overrides it. */
  memoryMiB?: number;
};

/**
 * In DuckDB 2.0 the first lifts a repeated expression out of TRY, where its errors then escape, and the second fails
 * on ORDER BY with LIMIT over `file_row_number`.
 */
const UNSOUND_OPTIMIZERS = ["common_subexpressions", "late_materialization"];

/** On keys that are random text, these cost more than they save. */
const COSTLY_OPTIMIZERS = ["join_filter_pushdown", "compressed_materialization"];

export const threadCount = (): number => Number(process.env.WARREN_THREADS) || availableParallelism();

/** DuckDB checks a path both as a glob and as the file that it names. */
const allowed = (paths: string[]): string[] => paths.flatMap((path) => [literal(path), readPath(path)]);

/** A confined in-memory DuckDB. Each query has a connection to itself, so queries may overlap. */
export class Instance {
  readonly signal: AbortSignal | undefined;
  readonly #instance: DuckDBInstance;
  readonly #idle: DuckDBConnection[];
  readonly #busy = new Set<DuckDBConnection>();
  /** The memory limits above the present one, and the raising of it. */
  readonly #higherLimits: string[];
  #raised: Promise<unknown> = Promise.resolve();
  #closed = false;

  private constructor(
    instance: DuckDBInstance,
    first: DuckDBConnection,
    higherLimits: string[],
    signal?: AbortSignal,
  ) {
    this.#higherLimits = higherLimits;
    this.#instance = instance;
    this.#idle = [first];
    this.signal = signal;
    signal?.addEventListener("abort", () => void this.#interrupt(), { once: true });
  }

  static async open(options: DatabaseOptions, threads: number): Promise<Instance> {
    // Loaded here so that commands which touch no rows start quickly.
    const { DuckDBInstance } = await import("@duckdb/node-api");
    const [memory_limit = "", ...higherLimits] = memoryLimits(threads, options);
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(threads),
      memory_limit,
      temp_directory: options.spillFolder,
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
    });
    const connection = await instance.connect();
    // Operators that cache hold back a small batch of rows until the end, after which a map's rows would need sorting.
    await connection.run(`
      SET GLOBAL enable_caching_operators = false;
      SET GLOBAL TimeZone = ${literal(options.timeZone ?? "UTC")};
      SET GLOBAL Calendar = 'gregorian';
      SET disabled_optimizers = '${[...UNSOUND_OPTIMIZERS, ...COSTLY_OPTIMIZERS]}';
      SET async_threads = 0;
      SET enable_external_file_cache = false;
      SET allowed_directories = [${allowed(options.folders.map((folder) => folder + sep))}];
      SET enable_external_access = false;
      SET allowed_configs = ['memory_limit', 'threads'];
      SET lock_configuration = true`);
    return new Instance(instance, connection, higherLimits, options.signal);
  }

  /** Runs statements. If they run out of memory and there is a higher limit, they run again with that. */
  async query(sql: string): Promise<DuckDBResultReader> {
    for (;;) {
      const raised = this.#raised;
      try {
        await raised;
        return await this.withConnection((connection) => connection.runAndReadAll(sql));
      } catch (error) {
        if (!ranOutOfMemory(error)) throw error;
        // Another query may have had the limit raised meanwhile.
        if (raised !== this.#raised) continue;
        const limit = this.#higherLimits.shift();
        if (!limit) throw error;
        this.#raised = this.withConnection((connection) => connection.run(`SET memory_limit = '${limit}'`));
      }
    }
  }

  async withConnection<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    if (this.#closed) throw new Error("The database is closed");
    const connection = this.#idle.pop() ?? (await this.#instance.connect());
    try {
      this.signal?.throwIfAborted();
      this.#busy.add(connection);
      return await work(connection);
    } catch (error) {
      this.signal?.throwIfAborted();
      throw error;
    } finally {
      this.#busy.delete(connection);
      if (this.#closed) connection.closeSync();
      else this.#idle.push(connection);
    }
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.#interrupt();
    for (const connection of this.#idle.splice(0)) connection.closeSync();
    this.#instance.closeSync();
  }

  async #interrupt(): Promise<void> {
    // An interrupt is lost on a query that has not begun, so it is repeated until all have ended.
    while (this.#busy.size > 0) {
      for (const connection of this.#busy) connection.interrupt();
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  }
}
