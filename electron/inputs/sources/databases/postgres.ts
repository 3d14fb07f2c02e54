// Copies tables and queries out of PostgreSQL, all in one read-only transaction.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Client, FieldDef, QueryConfig } from "pg";
import type { Connection } from "../../../../shared/model/project.ts";
import { connect } from "../../../platform/postgres/connect.ts";
import { stateOf } from "../../../platform/postgres/problems.ts";
import { readSettings } from "../../../platform/postgres/settings.ts";
import { toProblem } from "../../../platform/problems.ts";
import { extractHeader } from "../readers/extract.ts";
import {
  type DatabaseSnapshot,
  type DriverOptions,
  type NamedTable,
  orderPlaces,
  relationOf,
  tableProblem,
} from "./driver.ts";

/** The ids of built-in types, which never change. */
const TYPES = { boolean: 16, float4: 700, float8: 701, money: 790, numeric: 1700 };
const FRACTIONS = [TYPES.float4, TYPES.float8, TYPES.money, TYPES.numeric];
/** COPY would write t and f, and a currency sign. */
const CASTS = { [TYPES.boolean]: "::text", [TYPES.money]: "::numeric" };

/** The server's own settings must not change how values are written, or end a long copy. */
const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'iso_8601'; SET LOCAL extra_float_digits = 1;
  SET LOCAL bytea_output = 'hex'; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`;

/** Rows that tie in the declared order are sorted by their text, so that the same rows always give the same file. */
function copyStatement(table: NamedTable, fields: FieldDef[]): string {
  const names = fields.map((_, place) => `f${place}`);
  const values = fields.map(({ dataTypeID }, place) => `${names[place]}${CASTS[dataTypeID] ?? ""}`);
  const order = orderPlaces(
    table,
    fields.map(({ name }) => name),
  ).map((place) => `q.${names[place]}`);
  return `COPY (SELECT 0, ${values} FROM ${relationOf(table)} (${names}) ORDER BY ${order}, q::text COLLATE "C")
    TO STDOUT (FORMAT csv, FORCE_QUOTE *)`;
}

/** The extended protocol takes one statement only, so a query cannot end the read-only transaction and go on. */
async function describe(client: Client, table: NamedTable): Promise<FieldDef[]> {
  const query = { text: `SELECT * FROM ${relationOf(table)} LIMIT 0`, queryMode: "extended" };
  return (await client.query(query as QueryConfig)).fields;
}

async function copyOut(
  client: Client,
  table: NamedTable & { path: string },
  fields: FieldDef[],
): Promise<void> {
  const { default: copy } = await import("pg-copy-streams");
  const statement = copyStatement(table, fields);
  const file = createWriteStream(table.path, { mode: 0o600, highWaterMark: 2 ** 20 });
  file.write(extractHeader(fields.map(({ name, dataTypeID }) => [name, FRACTIONS.includes(dataTypeID)])));
  await pipeline(client.query(copy.to(statement)), file);
}

export async function openPostgres(
  connection: Connection,
  { timeZone, signal }: DriverOptions,
): Promise<DatabaseSnapshot> {
  const client = await connect(await readSettings(connection), signal);
  const explained = <T>(table: NamedTable, work: Promise<T>): Promise<T> =>
    work.catch((error: Error) => {
      signal.throwIfAborted();
      if (!stateOf(error) && toProblem(error).code !== "unexpected") throw error;
      const remedy = stateOf(error)
        ? "Check its `table` or `query` in warren.yaml, and that the role may read it."
        : "Check the server and the network, then try again.";
      throw tableProblem(table, `cannot be read: ${error.message}.`, remedy);
    });
  return {
    async extract(tables) {
      // With no time zone set, times with an offset are written as the server shows them.
      const begin = timeZone ? `${BEGIN}; SET LOCAL TimeZone = 'UTC'` : BEGIN;
      await explained(tables[0] as NamedTable, client.query(begin));
      // Describing a table locks it against TRUNCATE, which would empty it even for this snapshot. So all come first.
      const fields: FieldDef[][] = [];
      for (const table of tables) fields.push(await explained(table, describe(client, table)));
      for (const [index, table] of tables.entries())
        await explained(table, copyOut(client, table, fields[index] as FieldDef[]));
    },
    [Symbol.asyncDispose]: () => client.end(),
  };
}
