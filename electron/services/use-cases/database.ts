import type { ConnectionForm } from "../../../shared/contract/database.ts";
import type { ConnectionSettings, DatabaseSurvey } from "../../../shared/model/database.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { editYaml } from "../../../shared/yaml/edit.ts";
import { readDesignFile, saveDesignFile } from "../../features/design/files.ts";
import { loadProject } from "../../inputs/project/load.ts";
import { pickEnvironment, type Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { databaseOf, postgresEnvironment } from "../../orchestrator/publish/backends.ts";
import { approve } from "../../platform/postgres/approval.ts";
import { savePassword } from "../../platform/postgres/credentials.ts";
import { readSettings } from "../../platform/postgres/settings.ts";
import { toProblem } from "../../platform/problems.ts";
import { refuseIfInFlight } from "../../state/history/active-run.ts";

export async function readConnection({ environment }: Snapshot): Promise<ConnectionSettings> {
  const { connection } = postgresEnvironment(environment);
  // Faulty settings are reported by the connection test, and can be put right in the form.
  const settings = await readSettings(connection).catch(() => null);
  return { connection, server: settings?.server ?? null, passwordFile: settings?.passwordFile ?? null };
}

/** Writes the form to warren.yaml, unless the result would be faulty. The operator typed the server, so it is approved. */
export async function saveConnection(
  { workspace: { folder }, environment: { name } }: Snapshot,
  form: ConnectionForm,
  password: string,
): Promise<void> {
  const saved = await readDesignFile(folder, PROJECT_FILE);
  let text = saved?.text ?? "";
  for (const [key, value] of Object.entries(form))
    text = editYaml(text, ["environments", name, key], value || undefined);
  const project = await loadProject(folder, { [PROJECT_FILE]: text }).catch((error: unknown) => {
    // The fault lies in the form, since this text is in no file yet.
    const { code, message } = toProblem(error);
    throw new ProblemError({
      code,
      message: message.replace(/^\S+:\d+: /, ""),
      remedy: "Nothing was saved.",
    });
  });
  const settings = await readSettings(postgresEnvironment(pickEnvironment(project, name)).connection);
  await saveDesignFile(folder, PROJECT_FILE, text, saved?.version ?? null);
  if (!settings.trusted) await approve(settings.server);
  if (password) await savePassword(settings, password);
}

/** Lets Warren connect to the server that warren.yaml names. `server` shows that the operator has seen which it is. */
export async function approveServer({ environment }: Snapshot, server: string): Promise<void> {
  const connections = [
    ...(environment.backend === "postgres" ? [environment.connection] : []),
    ...Object.values(environment.databases).flatMap((one) =>
      one.kind === "postgres" ? [one.connection] : [],
    ),
  ];
  const servers = await Promise.all(connections.map(async (one) => (await readSettings(one)).server));
  if (servers.includes(server)) return approve(server);
  throw new ProblemError({
    code: "plan_changed",
    message: `The environment leads to ${servers.join(" and ") || "no PostgreSQL server"}, not ${server}, so nothing was approved.`,
    remedy: "Check the host and port in warren.yaml.",
  });
}

export const testConnection = (snapshot: Snapshot): Promise<DatabaseSurvey> => databaseOf(snapshot).survey();

/** Lets the environment's next run replace what its schema holds. `destination` is the one that the operator was shown. */
export function adoptSchema(snapshot: Snapshot, destination: string): Promise<void> {
  if (snapshot.backend.destination !== destination) {
    throw new ProblemError({
      code: "plan_changed",
      message: `The environment now leads to ${snapshot.backend.destination}, so nothing was adopted.`,
      remedy: "Test the connection again.",
    });
  }
  refuseIfInFlight(snapshot.workspace.history);
  return databaseOf(snapshot).adopt();
}
