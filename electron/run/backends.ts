import { ProblemError } from "../../shared/model/problem.ts";
import type { Environment } from "../../shared/model/project.ts";
import type { Backend } from "../cdm/backend.ts";
import { csvBackend } from "../cdm/csv-backend.ts";
import { loadProject } from "../pipeline/load.ts";
import type { PostgresBackend } from "../postgres/backend.ts";
import type { Workspace } from "./workspace.ts";

export async function backendFor(workspace: Workspace, environment: Environment): Promise<Backend> {
  const { paths, digests, history } = workspace;
  if (environment.backend === "csv") return csvBackend(paths.data, environment.name, digests);
  const { postgresBackend } = await import("../postgres/backend.ts");
  return postgresBackend({
    environment,
    dataFolder: paths.data,
    digests,
    project: await loadProject(workspace.folder),
    published: () => history.publication(environment.name)?.generation ?? null,
  });
}

/** The environment's backend, for what only a database can do. */
export function databaseOf({
  backend,
  environment,
}: {
  backend: Backend;
  environment: Environment;
}): PostgresBackend {
  if (environment.backend === "postgres") return backend as PostgresBackend;
  throw new ProblemError({
    code: "not_a_database",
    message: `The environment '${environment.name}' keeps its CDM in CSV files, not in a database.`,
    remedy: "Choose an environment that has 'backend: postgres'.",
  });
}
