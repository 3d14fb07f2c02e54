import type { Database } from "../../platform/database.ts";
import { identifier, literal } from "../../platform/sql.ts";
import type { Stored } from "../../state/store/output.ts";
import { check } from "../compiler/checks.ts";
import type { Partitions } from "./partitioned/partitions.ts";

export const problemWith = (column: string, value: string, reason: string): string =>
  check("", { column: literal(column), file: "_file::VARCHAR", row: "_row" }, value, literal(reason)).detail;

const unionAll = (selects: string[]): string => selects.map((select) => `(${select})`).join(" UNION ALL ");

export type Values = [name: string, sql: string][];

/** Consecutive rows of one table, which become one file. */
export type Slice = {
  /** A relation of the rows in order, each with its `_place` among all the table's rows from this map. */
  rows: string;
  /** Its place among the slices, and the `_place` of its first row. */
  number: number;
  start: number;
  /** It is known to have no rows, as most tables of a `by_domain` map do. */
  isEmpty?: boolean;
  /** Where to run its queries, if they read only files. */
  tasks?: Partitions;
  /** The SELECT of its index map: `key` and `values`, which are SQL over `numbered`, its rows with any ids added. */
  indexEntries(values: Values, numbered: string): string;
  /** For rows in partitions: caches the same entries by partition, while their file is being stored. */
  partitionIndex?(values: Values, numbered: string, storing: Promise<Stored>): Promise<void>;
};

/** What it takes to check, count and store a map's rows, whether they are in one table or in partitions. */
export type StorableRows = AsyncDisposable &
  Pick<
    MapRows,
    | "inSourceOrder"
    | "problems"
    | "rejected"
    | "excluded"
    | "repeatedDigests"
    | "tasks"
    | "create"
    | "gather"
    | "partition"
    | "expose"
    | "load"
    | "rejectRepeats"
    | "rejectRepeatedKeys"
    | "rejectRepeatedDigests"
    | "count"
    | "slices"
  >;

/** Where the results of queries over a map's rows are kept: in scratch tables, or in files that tasks write. */
export type Scratch = Pick<StorableRows, "tasks" | "create" | "gather" | "partition" | "expose">;

/** SELECTs of each `digest` that earlier maps have used. They may leave out those that the relation `rows` lacks. */
export type TakenDigests = (rows?: string) => string[];

/** Each row once for each key that leads to it. `losers` is a relation of (_key, _winner). */
export function keyedRows(rows: string, losers: string | undefined): string {
  const shared = `SELECT loser._key, own.* FROM ${losers} AS loser JOIN ${rows} AS own USING (_winner)`;
  return `(FROM (SELECT _key AS key, * FROM ${rows}${losers ? ` UNION ALL ${shared}` : ""}) WHERE key IS NOT NULL)`;
}

/** The SELECT of an index map. Rows that came of one source row may share its key, which then leads to the first. */
export function indexEntries(keyed: string, values: Values, keysRepeat: boolean): string {
  const pick = (sql: string): string => (keysRepeat ? `arg_min_null(${sql}, _place)` : sql);
  const selected = values.map(([name, sql]) => `${pick(sql)} AS ${identifier(name)}`);
  return `SELECT key, ${selected} FROM ${keyed}${keysRepeat ? " GROUP BY key ORDER BY id, key" : ""}`;
}

/** A selection's rows in a scratch table, less those with problems. They stay in source order, so `rowid` numbers them. */
export class MapRows {
  table = "";
  readonly inSourceOrder: boolean = true;
  /** A table of (_n, _file, _row, _problem), one row for each source row that was rejected. It exists only if any was. */
  readonly problems: string;
  rejected = 0;
  /** The source rows that a privacy policy took out before they were loaded, if it excludes people. */
  excluded: number | undefined;
  /** With `stable_id`: a table of each `_digest` that several rows have, if there is any. */
  repeatedDigests: string | null = null;
  /** Where queries over the rows run, if not in this process. */
  readonly tasks: Partitions | undefined = undefined;
  readonly #db: Database;
  readonly #tables: string[] = [];
  #losers: string | undefined;
  #keysRepeat = false;
  #routes: Promise<{ _table: number }[]> | undefined;

  constructor(db: Database) {
    this.#db = db;
    this.problems = this.#name("problems");
  }

  /** Makes a scratch table, which lasts until the rows are disposed of. */
  async create(label: string, select: string): Promise<[table: string, rows: number]> {
    const table = this.#name(label);
    return [table, await this.#db.run(`CREATE TABLE ${table} AS ${select}`)];
  }

  /** All the rows of some SELECTs as one relation, or null if there are none. Those of a single SELECT keep their order. */
  async gather(selects: string[]): Promise<string | null> {
    if (selects.length === 0) return null;
    const [table, rows] = await this.create("gathered", unionAll(selects));
    return rows > 0 ? table : null;
  }

  /** The rows of some SELECTs as a relation for each partition, where equal values of `key` meet. Here there is only one. */
  async partition(selects: string[], _key: string): Promise<string[]> {
    return [`(${unionAll(selects)})`];
  }

  /** A table from `create`, as a relation that `gather` and `partition` can read. */
  async expose(table: string): Promise<string> {
    return table;
  }

  /** `select` has `_n`, `_file`, `_row` and `_problem`. */
  async load(select: string): Promise<void> {
    [this.table] = await this.create("rows", select);
    await this.#rejectProblems();
  }

  /** The same for the SELECTs of consecutive ranges, which have `_k` too. They are sorted only if they are not in order. */
  async loadRanges(selects: string[]): Promise<void> {
    const isWhole = selects.length === 1;
    [this.table] = await this.create("rows", `FROM (${selects[0]})${isWhole ? "" : " LIMIT 0"}`);
    if (!isWhole) await this.#db.insertInOrder(this.table, selects);
    if (await this.#any(`SELECT 1 FROM ${this.table} QUALIFY _k < lag(_k) OVER ()`))
      await this.#replace("ORDER BY _k");
    await this.#rejectProblems();
  }

  /** The first row with each value of a field keeps it, unless `earlier` rows have it. */
  async rejectRepeats(
    [field, value]: [name: string, sql: string],
    earlier: string,
    problem: string,
  ): Promise<void> {
    await this.#reject(`
      SELECT _n, _file, _row, _place, ${problem} AS _problem
      FROM (SELECT *, rowid AS _place FROM ${this.table})
      QUALIFY row_number() OVER (PARTITION BY ${value} ORDER BY _place) > 1 OR ${value} IN (SELECT ${identifier(field)} FROM ${earlier})`);
  }

  /**
   * Rejects the rows whose `_key` another source row has stored, or `earlier` holds. The keys of `losers`, a SELECT of
   * (_key, _winner), count as their winner's.
   */
  async rejectRepeatedKeys(keyName: string, losers: string | null, earlier: string | null): Promise<void> {
    if (losers) [this.#losers] = await this.create("losers", losers);
    const entries = keyedRows(`(SELECT *, rowid AS _place FROM ${this.table})`, this.#losers);
    const keys = `SELECT key FROM ${entries}${earlier ? ` UNION ALL SELECT key FROM ${earlier}` : ""}`;
    // Different hashes prove different keys. Equal ones only lead to the exact test below.
    this.#keysRepeat = await this.#any(`SELECT 1 FROM (${keys}) HAVING count(*) > count(DISTINCT hash(key))`);
    if (!this.#keysRepeat) return;
    await this.#reject(`
      SELECT _n, _file, _row, _place, ${problemWith(keyName, "key", "is a key that an earlier row has stored")} AS _problem
      FROM ${entries}
      QUALIFY (_file, _row) IS DISTINCT FROM first_value((_file, _row)) OVER (PARTITION BY key ORDER BY _place)
        ${earlier ? `OR key IN (SELECT key FROM ${earlier})` : ""}`);
  }

  /** Rejects the rows whose stable key another source row has, or an earlier map has taken. */
  async rejectRepeatedDigests(keyName: string, takenAmong: TakenDigests): Promise<void> {
    const found = (reason: string, rest: string): string =>
      `SELECT _n, _file, _row, rowid AS _place, ${problemWith(keyName, "_stable", reason)} AS _problem FROM ${this.table} ${rest}`;
    const taken = await this.gather(takenAmong(this.table));
    if (taken) {
      const reason =
        "is a stable_id that an earlier map of this table has used; set the keys apart with a constant, as in [\"'lab'\", id]";
      await this.#reject(found(reason, `WHERE _digest IN (FROM ${taken})`));
    }
    // Where nearly all differ, sorting takes half the time of grouping. Different masks prove different keys.
    const [masks, alike] = await this.create(
      "masks",
      `FROM (SELECT _mask FROM ${this.table} ORDER BY _mask) QUALIFY _mask = lag(_mask) OVER ()`,
    );
    if (alike === 0) return;
    const [table, count] = await this.create(
      "repeated",
      `SELECT _digest FROM ${this.table} WHERE _mask IN (FROM ${masks}) GROUP BY _digest HAVING count(*) > 1`,
    );
    if (count === 0) return;
    this.repeatedDigests = table;
    const isLater =
      "(_file, _row) IS DISTINCT FROM first_value((_file, _row)) OVER (PARTITION BY _digest ORDER BY rowid)";
    await this.#reject(
      found("is the stable_id of an earlier row", `WHERE _digest IN (FROM ${table}) QUALIFY ${isLater}`),
    );
  }

  /** The one row of counts that a query makes of the rows. */
  count<Counts extends Record<string, number>>(query: (rows: string) => string): Promise<Counts> {
    return this.#db.one(query(this.table));
  }

  /** All the rows, or those whose `_table` is `route`, as one slice. */
  async slices(route: number | null): Promise<Slice[]> {
    const rows =
      route === null
        ? `(SELECT *, rowid AS _place FROM ${this.table})`
        : `(SELECT *, row_number() OVER () - 1 AS _place FROM ${this.table} WHERE _table = ${route})`;
    const entries: Slice["indexEntries"] = (values, numbered) =>
      indexEntries(keyedRows(numbered, this.#losers), values, this.#keysRepeat);
    if (route !== null) this.#routes ??= this.#db.all(`SELECT DISTINCT _table FROM ${this.table}`);
    const isEmpty = (await this.#routes)?.every(({ _table }) => _table !== route);
    return [{ rows, number: 0, start: 0, isEmpty, indexEntries: entries }];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // After an abort this fails too, and the tables go with the database.
    await this.#db
      .run(this.#tables.map((table) => `DROP TABLE IF EXISTS ${table}`).join(";"))
      .catch(() => {});
  }

  #rejectProblems(): Promise<void> {
    return this.#reject(
      `SELECT _n, _file, _row, rowid AS _place, _problem FROM ${this.table} WHERE _problem IS NOT NULL`,
    );
  }

  /** Takes out every row of the source rows that have these problems. */
  async #reject(found: string): Promise<void> {
    if (!(await this.#any(found))) return;
    const first = `SELECT _n, any_value(_file) AS _file, any_value(_row) AS _row, arg_min(_problem, (_place, _problem)) AS _problem
      FROM (${found}) GROUP BY _n`;
    this.rejected += await this.#db.run(`
      CREATE TABLE IF NOT EXISTS ${this.problems} (_n BIGINT, _file VARCHAR, _row BIGINT, _problem VARCHAR);
      INSERT INTO ${this.problems} ${first}`);
    await this.#replace(`WHERE _n NOT IN (SELECT _n FROM ${this.problems}) ORDER BY rowid`);
  }

  /** Replaces the table by a copy, made with these clauses. */
  async #replace(clauses: string): Promise<void> {
    const before = this.table;
    [this.table] = await this.create("rows", `FROM ${before} ${clauses}`);
    await this.#db.run(`DROP TABLE ${before}`);
  }

  async #any(select: string): Promise<boolean> {
    return (await this.#db.all(`SELECT 1 FROM (${select}) LIMIT 1`)).length > 0;
  }

  #name(label: string): string {
    const name = this.#db.scratchName(label);
    this.#tables.push(name);
    return name;
  }
}

/** The rows as one table, which ranges and a privacy policy need. `writeMap` sees to it that they have one. */
export function inOneTable(rows: StorableRows): MapRows {
  if (rows instanceof MapRows) return rows;
  throw new Error("The rows were left in partitions");
}
