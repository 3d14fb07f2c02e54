import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { readAllTables } from "./postgres.js";

/** The rows of one statement, on a DuckDB that Warren has not set up. */
export async function duckdb(sql) {
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  try {
    return (await (await instance.connect()).runAndReadAll(sql)).getRowObjectsJson();
  } finally {
    instance.closeSync();
  }
}

export const parquetFolder = (project, table, environment = "dev") =>
  join(project, "data/parquet_cdm", environment, table);

/** What `backend: parquet` has published, in the form of `csvTables`. */
export const parquetTables = (project, environment = "dev") =>
  readAllTables(duckdb, (table) => `'${parquetFolder(project, table, environment)}/*.parquet'`);
