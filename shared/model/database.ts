import type { Problem } from "./problem.ts";
import type { Connection } from "./project.ts";

/** An environment's connection as warren.yaml has it, and the server that it leads to, if the settings can be read. */
export type ConnectionSettings = {
  connection: Connection;
  server: string | null;
  passwordFile: string | null;
};

/** A login to one source database. `server` is its host and port, or its ODBC data source, if the settings can be read. */
export type SourceDatabaseTest = {
  name: string;
  kind: "postgres" | "odbc";
  server: string | null;
  problem: Problem | null;
};

/** What a connection test found. It never holds a password. */
export type DatabaseSurvey = {
  /** The schema, database and server, in words. */
  destination: string;
  server: string;
  database: string;
  user: string;
  schema: string;
  version: string;
  transport: "socket" | "tls" | "plain";
  schemaState: "absent" | "unmarked" | "ours" | "theirs";
  /** The tables that hold rows, of those that a full run replaces. */
  filledTables: string[];
  /** What would stop a full run. */
  problem: Problem | null;
};

export const TRANSPORTS: Record<DatabaseSurvey["transport"], string> = {
  socket: "Local socket",
  tls: "Encrypted (TLS)",
  plain: "Not encrypted",
};

export const SCHEMA_STATES: Record<DatabaseSurvey["schemaState"], string> = {
  absent: "The first run will create it",
  unmarked: "No project has published to it",
  ours: "It belongs to this environment",
  theirs: "It belongs to another project or environment",
};

export const needsAdoption = ({ problem }: DatabaseSurvey): boolean => problem?.code === "postgres_not_ours";

/** What the operator agrees to by adopting a schema. */
export function adoptionWarning({ destination, filledTables }: DatabaseSurvey): string {
  const rows =
    filledTables.length > 0 ? `the rows in ${filledTables.join(", ")}` : "whatever its CDM tables hold";
  return `The ${destination} will belong to this environment. The next run will replace ${rows}, and Restore cannot bring back rows that this project did not write.`;
}

export const EXPORT_FORMATS = ["duckdb", "parquet"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export type ExportResult = {
  format: ExportFormat;
  path: string;
  /** The run that built the exported CDM. */
  runId: number;
  cdm: string;
  vocabularyVersion: string | null;
  tables: { name: string; rows: number }[];
  warnings: Problem[];
};
