// Copies tables and queries out of an ODBC data source, in one transaction that is always rolled back.
import { open } from "node:fs/promises";
import type odbc from "odbc";
import { ProblemError } from "../../../../shared/model/problem.ts";
import type { OdbcSource } from "../../../../shared/model/project.ts";
import { extractHeader } from "../readers/extract.ts";
import { csvLine } from "../readers/stored-rows.ts";
import {
  type DatabaseSnapshot,
  type DriverOptions,
  type NamedTable,
  orderPlaces,
  relationOf,
  tableProblem,
} from "./driver.ts";

type Value = string | number | bigint | ArrayBuffer | null;

/** ODBC's codes for NUMERIC and DECIMAL, which the package turns into doubles, and for all types with a fraction. */
const EXACT = [2, 3];
const FRACTIONS = [...EXACT, 6, 7, 8];
/** Text whose length has no limit. Drivers give it whole only when rows are fetched one at a time. */
const LONG = [-1, -4, -10];
const FETCH_ROWS = 1000;
const FETCH_CHARACTERS = 2 ** 22;
const LOGIN_SECONDS = 15;

const problem = (message: string, remedy: string): ProblemError =>
  new ProblemError({ code: "source_database", message, remedy });

const detailOf = (error: unknown): string =>
  ((error as odbc.NodeOdbcError).odbcErrors?.[0]?.message ?? (error as Error).message).replace(
    /[\s.;]+$/,
    "",
  );

/**
 * The project names only a data source of this machine, so it cannot choose a driver to load or a server to send the
 * password to.
 */
function connectionString({ dsn, user, passwordEnv }: OdbcSource): string {
  const password = passwordEnv && process.env[passwordEnv];
  if (passwordEnv && !password)
    throw problem(
      `The variable ${passwordEnv}, which holds the password for '${dsn}', is not set.`,
      "Set it.",
    );
  const braced = (value: string): string =>
    /^[\w.@\\-]+$/.test(value) ? value : `{${value.replaceAll("}", "}}")}}`;
  return [`DSN=${dsn}`, user && `UID=${braced(user)}`, password && `PWD=${braced(password)}`]
    .filter(Boolean)
    .join(";");
}

function textOf(table: NamedTable, value: Value, { name, dataType }: odbc.ColumnDefinition): string | null {
  if (value instanceof ArrayBuffer) return `0x${Buffer.from(value).toString("hex").toUpperCase()}`;
  if (typeof value === "number" && EXACT.includes(dataType) && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    const what = `has numbers in '${name}' that are too long to come through ODBC with all their digits.`;
    throw tableProblem(table, what, "Give it a `query` that casts the column to text.");
  }
  return value === null ? null : String(value);
}

function fetchSize(columns: odbc.ColumnDefinition[]): number {
  if (columns.some(({ dataType, columnSize }) => LONG.includes(dataType) || columnSize === 0)) return 1;
  const width = columns.reduce((sum, { columnSize }) => sum + columnSize, 0);
  return Math.max(1, Math.min(FETCH_ROWS, Math.floor(FETCH_CHARACTERS / width)));
}

async function copyOut(
  connection: odbc.Connection,
  table: NamedTable & { path: string },
  signal: AbortSignal,
): Promise<void> {
  if (
    relationOf(table)
      .replace(/'[^']*'/g, "")
      .includes(";")
  )
    throw tableProblem(table, "has a semicolon in its `query`.", "Give one SELECT statement.");
  const { columns } = await connection.query(`SELECT * FROM ${relationOf(table)} WHERE 1 = 0`);
  const order = orderPlaces(
    table,
    columns.map(({ name }) => name),
  );
  await using file = await open(table.path, "w", 0o600);
  let text = extractHeader(columns.map(({ name, dataType }) => [name, FRACTIONS.includes(dataType)]));
  const select = `SELECT * FROM ${relationOf(table)} ORDER BY ${order.map((place) => place + 1)}`;
  const cursor = await connection.query(select, { cursor: true, fetchSize: fetchSize(columns) });
  try {
    let last = { order: "", line: "" };
    while (!cursor.noData) {
      signal.throwIfAborted();
      for (const row of await cursor.fetch<Value[]>()) {
        const texts = columns.map((column, place) => textOf(table, row[place] ?? null, column));
        const next = {
          order: csvLine(order.map((place) => texts[place] ?? null)),
          line: csvLine(["0", ...texts]),
        };
        // Not every database can sort by all columns, so a tie cannot be broken, and ids would depend on chance.
        if (next.order === last.order && next.line !== last.line)
          throw tableProblem(
            table,
            "has rows that tie in its `order_by`.",
            "Add columns until no two rows tie.",
          );
        last = next;
        text += next.line;
      }
      if (text.length < 2 ** 20) continue;
      await file.appendFile(text);
      text = "";
    }
    await file.appendFile(text);
  } finally {
    await cursor.close();
  }
}

export async function openOdbc(source: OdbcSource, { signal }: DriverOptions): Promise<DatabaseSnapshot> {
  const { default: driver } = await import("odbc").catch((error: Error) => {
    throw problem(
      `Reading '${source.dsn}' takes the optional package odbc, which cannot be loaded: ${error.message.split("\n")[0]}.`,
      "Install unixODBC (Windows needs nothing), then install Warren again.",
    );
  });
  const failed = (error: unknown): never => {
    throw problem(
      `The ODBC data source '${source.dsn}' cannot be opened: ${detailOf(error)}.`,
      "Check the data source on this machine, the user and the password.",
    );
  };
  const options = {
    connectionString: connectionString(source),
    loginTimeout: LOGIN_SECONDS,
    fetchArray: true,
  };
  const connection = await driver.connect(options).catch(failed);
  return {
    async extract(tables) {
      // It is the one standard level that gives a snapshot, or its equal by locking, on every database.
      await connection.setIsolationLevel(driver.SQL_TXN_SERIALIZABLE).catch(failed);
      await connection.beginTransaction().catch(failed);
      for (const table of tables) {
        await copyOut(connection, table, signal).catch((error) => {
          if (!("odbcErrors" in error)) throw error;
          const remedy = "Check its `table` or `query` in warren.yaml, and that the user may read it.";
          throw tableProblem(table, `cannot be read: ${detailOf(error)}.`, remedy);
        });
      }
    },
    async [Symbol.asyncDispose]() {
      // Both calls fail on a lost connection, where the server has already ended the transaction.
      await connection.rollback().catch(() => {});
      await connection.close().catch(() => {});
    },
  };
}
