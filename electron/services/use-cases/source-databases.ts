import type { SourceDatabaseTest } from "../../../shared/model/database.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { openDatabase } from "../../inputs/sources/databases/drivers.ts";
import { expireExtracts } from "../../inputs/sources/databases/extracts.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { readSettings } from "../../platform/postgres/settings.ts";
import { collecting } from "../../platform/problems.ts";

/** An open window asks for the status after every edit, so it may go by a reading of the databases this old. */
export const RECENT_MS = 5 * 60_000;

/** Has the source databases read again when next used. An unfinished run keeps the extracts that it began with. */
export async function refreshSources(
  { workspace, project, environment }: Snapshot,
  maxAgeMs = 0,
): Promise<void> {
  if (!workspace.history.activeRun()) await expireExtracts(project, environment, maxAgeMs);
}

/** Logs in to each of the environment's source databases, and reads nothing. */
export function testSourceDatabases({ environment, signal }: Snapshot): Promise<SourceDatabaseTest[]> {
  return Promise.all(
    Object.entries(environment.databases).map(async ([name, database]) => {
      const problems: Problem[] = [];
      const test = { name, kind: database.kind, server: database.kind === "odbc" ? database.dsn : null };
      await collecting(problems, async () => {
        if (database.kind === "postgres") test.server = (await readSettings(database.connection)).server;
        await using _ = await openDatabase(database, {
          timeZone: null,
          signal: signal ?? new AbortController().signal,
        });
      });
      return { ...test, problem: problems[0] ?? null };
    }),
  );
}

/** The password goes to the operator's password file. `server` is the one that they were shown. */
export async function saveSourcePassword(
  { environment }: Snapshot,
  { name, server, password }: { name: string; server: string; password: string },
): Promise<void> {
  const database = environment.databases[name];
  const settings = database?.kind === "postgres" ? await readSettings(database.connection) : null;
  // Loaded only now, because it brings in TLS, which every run would otherwise wait for.
  const { savePassword } = await import("../../platform/postgres/credentials.ts");
  if (settings?.server === server) return savePassword(settings, password);
  throw new ProblemError({
    code: "plan_changed",
    message: `The database '${name}' is no longer at ${server}, so the password was not saved.`,
    remedy: "Test the connection again.",
  });
}
