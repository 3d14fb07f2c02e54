import type { Database } from "../../platform/database.ts";
import { identifier } from "../../platform/sql.ts";
import type { MapQuery } from "../compiler/map-query.ts";
import { check } from "../compiler/query-builder.ts";

/** A map's rows on their way to the store. They stay in source order, so that `rowid` numbers them. */
export class MapRows {
  table: string;
  /** A table of (_n, _file, _row, _problem), one row for each source row that was rejected; only if any was. */
  readonly problems: string;
  rejected = 0;
  readonly #db: Database;
  readonly #scratch: string[];
  #losers: string | null = null;

  private constructor(db: Database, scratch: string[]) {
    this.#db = db;
    this.#scratch = scratch;
    this.table = this.#name("rows");
    this.problems = this.#name("problems");
  }

  static async select(db: Database, query: MapQuery, scratch: string[]): Promise<MapRows> {
    const rows = new MapRows(db, scratch);
    await db.run(`CREATE TABLE ${rows.table} AS ${query.sql}`);
    if (query.losers) {
      rows.#losers = rows.#name("losers");
      await db.run(`CREATE TABLE ${rows.#losers} AS ${query.losers}`);
    }
    if (await rows.#any(`FROM ${rows.table} WHERE _problem IS NOT NULL`)) {
      await rows.#reject(
        `SELECT _n, _file, _row, rowid AS _place, _problem FROM ${rows.table} WHERE _problem IS NOT NULL`,
      );
    }
    return rows;
  }

  /** For ids that the mapping gives: the first row with each keeps it, unless `earlier` rows have it. */
  async rejectRepeatedIds(key: string, earlier: string): Promise<void> {
    const id = identifier(key);
    const repeats = `
      SELECT _n, _file, _row, _place, ${check("", key, id, "is the id of an earlier row").detail} AS _problem
      FROM (SELECT *, rowid AS _place FROM ${this.table})
      QUALIFY row_number() OVER (PARTITION BY ${id} ORDER BY _place) > 1 OR ${id} IN (SELECT ${id} FROM ${earlier})`;
    if (await this.#any(repeats)) await this.#reject(repeats);
  }

  /** Rejects the rows whose key another source row has stored, and returns the SELECT of `key` and `values` for the rest. */
  async indexEntries(
    values: [name: string, sql: string][],
    keyName: string,
    earlier: string | null,
  ): Promise<string> {
    const names = values.map(([name]) => identifier(name));
    const entries = (): string => {
      const own = `SELECT _key AS key, ${values.map(([name, sql]) => `${sql} AS ${identifier(name)}`)}, rowid AS _place, _n, _file, _row${this.#losers ? ", _winner" : ""} FROM ${this.table}`;
      const shared = `SELECT loser._key, own.* EXCLUDE (key) FROM ${this.#losers} AS loser JOIN (${own}) AS own USING (_winner)`;
      return `(FROM (${own}${this.#losers ? ` UNION ALL ${shared}` : ""}) WHERE key IS NOT NULL)`;
    };
    const keys = `SELECT key FROM ${entries()}${earlier ? ` UNION ALL SELECT key FROM ${earlier}` : ""}`;
    if (!(await this.#any(`SELECT 1 FROM (${keys}) HAVING count(*) > count(DISTINCT hash(key))`))) {
      return `SELECT key, ${names} FROM ${entries()}`;
    }
    // Rows that came of one source row may share its key, which then leads to the first.
    await this.#reject(`
      SELECT _n, _file, _row, _place, ${check("", keyName, "key", "is a key that an earlier row has stored").detail} AS _problem
      FROM ${entries()}
      QUALIFY (_file, _row) IS DISTINCT FROM first_value((_file, _row)) OVER (PARTITION BY key ORDER BY _place)
        ${earlier ? `OR key IN (SELECT key FROM ${earlier})` : ""}`);
    return `SELECT key, ${names.map((name) => `arg_min_null(${name}, _place) AS ${name}`)} FROM ${entries()} GROUP BY key ORDER BY id, key`;
  }

  /** Takes out every row of the source rows that have these problems. */
  async #reject(found: string): Promise<void> {
    const first = `SELECT _n, any_value(_file) AS _file, any_value(_row) AS _row, arg_min(_problem, (_place, _problem)) AS _problem FROM (${found}) GROUP BY _n`;
    const count =
      await this.#db.run(`CREATE TABLE IF NOT EXISTS ${this.problems} (_n BIGINT, _file VARCHAR, _row BIGINT, _problem VARCHAR);
      INSERT INTO ${this.problems} ${first}`);
    if (count === 0) return;
    this.rejected += count;
    const rest = this.#name("rows");
    await this.#db.run(`CREATE TABLE ${rest} AS FROM ${this.table} WHERE _n NOT IN (SELECT _n FROM ${this.problems}) ORDER BY rowid;
      DROP TABLE ${this.table}`);
    this.table = rest;
  }

  async #any(select: string): Promise<boolean> {
    return (await this.#db.all(`SELECT 1 FROM (${select}) LIMIT 1`)).length > 0;
  }

  #name(prefix: string): string {
    const name = this.#db.scratchName(prefix);
    this.#scratch.push(name);
    return name;
  }
}
