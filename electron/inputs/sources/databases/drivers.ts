import type { SourceDatabase } from "../../../../shared/model/project.ts";
import type { DatabaseSnapshot, DriverOptions } from "./driver.ts";

/** Drivers are loaded when needed, so that a project of files starts without them. */
export async function openDatabase(
  database: SourceDatabase,
  options: DriverOptions,
): Promise<DatabaseSnapshot> {
  switch (database.kind) {
    case "postgres":
      return (await import("./postgres.ts")).openPostgres(database.connection, options);
    case "odbc":
      return (await import("./odbc.ts")).openOdbc(database, options);
  }
}
